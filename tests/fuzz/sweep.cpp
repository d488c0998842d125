// The values of a --sweep, and the runs that they make.
#include "experiment/design.hpp"
#include "fuzz.hpp"

using namespace ct;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto axis = experiment::parse_axis(fuzz::text_of(data, size));
  if (!fuzz::accepted(axis)) return 0;
  CT_ASSERT(!axis->key.empty() && !axis->values.empty());
  const auto design = experiment::expand({.policies = {"crow", "sjf"}, .axes = {*axis}});
  if (fuzz::accepted(design)) CT_ASSERT(design->runs() <= experiment::kMaxRuns);
  return 0;
}
