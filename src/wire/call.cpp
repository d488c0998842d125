#include "wire/call.hpp"

namespace ct::wire {

Result<void> check_invocation(const Invocation& invocation, const Signature& signature,
                              std::span<const std::uint64_t> arena_bytes, Layout& layout) {
  const auto args = invocation.args();
  std::array<std::uint64_t, kMaxArgs> bytes;
  for (std::size_t i = 0; i < std::min(args.size(), signature.parameters.size()); ++i) {
    const Parameter& parameter = signature.parameters[i];
    if (args[i].offset > arena_bytes[i] || args[i].bytes > arena_bytes[i] - args[i].offset) {
      return fail(COTENANT_INVALID, "argument '{}' ends beyond its buffer; pass a smaller slice",
                  parameter.name);
    }
    if ((args[i].offset & (size_of(parameter.type) - 1)) != 0) {
      return fail(COTENANT_INVALID,
                  "argument '{}' starts in the middle of an element; use an offset that is a "
                  "multiple of {}",
                  parameter.name, size_of(parameter.type));
    }
    bytes[i] = args[i].bytes;
  }
  return lay_out(signature, {bytes.data(), args.size()}, invocation.groups, layout);
}

}  // namespace ct::wire
