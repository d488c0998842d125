// A built-in policy's name and settings.
#include "fuzz.hpp"
#include "sched/registry.hpp"

using namespace ct;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto policy = make_policy(fuzz::text_of(data, size));
  if (fuzz::accepted(policy)) CT_ASSERT(*policy != nullptr);
  return 0;
}
