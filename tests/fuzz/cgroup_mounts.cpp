// /proc/self/mountinfo, then /proc/self/cgroup.
#include "fuzz.hpp"
#include "launch/cgroups.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::string_view text = ct::fuzz::text_of(data, size);
  const std::string_view mounts = ct::fuzz::take_part(text);
  const auto own = ct::launch::OwnCgroups::find(mounts, text);
  CT_ASSERT(own.unified.empty() || mounts.find("cgroup2") != std::string_view::npos);
  return 0;
}
