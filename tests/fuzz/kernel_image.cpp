// Each declaration that is found in code is within its limits, and can be found by name.
#include "core/kernel_image.hpp"
#include "fuzz.hpp"

using namespace ct;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view code = fuzz::text_of(data, size);
  fuzz::accepted(kind_of_code(code));
  const auto declarations = find_declarations(code);
  if (!fuzz::accepted(declarations)) return 0;
  for (const Declaration& one : *declarations) {
    CT_ASSERT(is_identifier(one.name) && one.name.size() <= kMaxNameLength);
    CT_ASSERT(one.blocks >= 1 && one.threads >= 1 && one.threads <= 1024);
  }
  const Declaration& last = declarations->back();
  CT_ASSERT(find_declaration(code, last.name).value().signature == last.signature);
  return 0;
}
