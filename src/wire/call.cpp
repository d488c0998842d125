#include "wire/call.hpp"

#include "core/platform.hpp"

namespace ct::wire {

Result<void> check_deadline(Nanos deadline) {
  // Far enough from the limit of Nanos that adding the clock cannot overflow.
  constexpr std::chrono::seconds kLongest(1'000'000'000);
  if (deadline >= Nanos{} && deadline <= kLongest) return {};
  return fail(COTENANT_INVALID,
              "its deadline is {} ns; give the time from submission, at most {} s, or 0 for none",
              deadline.count(), kLongest.count());
}

Result<void> check_redundancy(std::uint32_t redundancy) {
  if (redundancy <= kMaxRedundancy) return {};
  return fail(COTENANT_INVALID,
              "there is no redundancy of {}; ask for 2 replicas to compare, or 3 to vote",
              redundancy);
}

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
  CT_TRY(lay_out(signature, {bytes.data(), args.size()}, invocation.groups, layout));

  const GroupsAround around = invocation.around;
  if ((around.before | around.after) == 0) return {};
  layout.around = around;
  // A kernel takes every slice but the last of the whole to be full.
  const auto is_short = [](const ArgLayout& arg) { return arg.last_count != arg.count; };
  if (std::max(around.before, around.after) > kMaxGroups || layout.whole_groups() > kMaxGroups ||
      (around.after != 0 &&
       std::any_of(layout.args.data(), layout.args.data() + args.size(), is_short))) {
    return fail(COTENANT_INVALID, "it is no piece of a job that could be laid out");
  }
  return {};
}

}  // namespace ct::wire
