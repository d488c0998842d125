// Logs in the Standard Workload Format.
#include "workloads/swf.hpp"
#include "fuzz.hpp"
#include "job_checks.hpp"

using namespace ct;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const formats::ByteSource source = formats::source_of(fuzz::text_of(data, size));
  fuzz::accepted(workloads::looks_like_swf(source));
  fuzz::check_import(workloads::read_swf(source, {.strict = size % 4 == 0}));
  return 0;
}
