// The text of /proc/stat.
#include "fuzz.hpp"
#include "os/cpu_load.hpp"

using namespace ct;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text = fuzz::text_of(data, size);
  CT_ASSERT(!os::parse_cpu_ticks(text) || text.starts_with("cpu "));
  return 0;
}
