// A parameter list prints as text that parses to the same, and lays out any sizes safely.
#include "core/signature.hpp"
#include "core/layout.hpp"
#include "core/rng.hpp"
#include "fuzz.hpp"

using namespace ct;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto list = parse_parameters(fuzz::text_of(data, size));
  if (!fuzz::accepted(list)) return 0;
  const Signature& signature = list->signature;
  CT_ASSERT(signature.parameters.size() + list->scratch.size() <= kMaxArgs);
  CT_ASSERT(parse_parameters(to_string(signature)).value().signature == signature);

  Rng rng(size);
  const std::uint64_t rows = rng.below(8) << rng.below(3) * 20;
  std::vector<std::uint64_t> bytes;
  for (const Parameter& parameter : signature.parameters) {
    bytes.push_back(parameter.access == Access::out
                        ? kUnknownBytes
                        : parameter.row_bytes() * (is_sliced(parameter.access) ? rows : 1));
  }
  Layout layout;
  if (!fuzz::accepted(lay_out(signature, bytes, rng.below(2) * rows, layout))) return 0;
  for (std::size_t i = 0; i < bytes.size() && layout.groups > 0; ++i) {
    const ArgLayout& arg = layout.args[i];
    const std::uint64_t last_bytes = arg.last_count * size_of(signature.parameters[i].type);
    CT_ASSERT((layout.groups - 1) * arg.stride + last_bytes == arg.bytes);
    CT_ASSERT(bytes[i] == kUnknownBytes || bytes[i] == arg.bytes);
  }
  return 0;
}
