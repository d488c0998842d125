// Jobs files and arrival traces.
#include "formats/jobs.hpp"
#include "fuzz.hpp"
#include "job_checks.hpp"

using namespace ct;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto file = formats::parse_jobs(fuzz::text_of(data, size), {.kernels = {"aes", "kmp"}});
  if (!fuzz::accepted(file)) return 0;
  fuzz::check_notes(file->notes);
  fuzz::check_jobs(file->jobs);
  return 0;
}
