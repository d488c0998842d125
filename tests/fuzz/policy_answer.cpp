// A policy program's line is refused, or is a legal plan or question.
#include "external/protocol.hpp"
#include "fuzz.hpp"

using namespace ct;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view line = fuzz::text_of(data, size);
  fuzz::accepted(external::read_greeting(line));

  const DeviceView view{.now = std::chrono::seconds(5),
                        .device_slots = 8,
                        .slots = 6,
                        .jobs = {{.id = JobId{1}, .slots = 2, .min_slots = 1, .max_slots = 4},
                                 {.id = JobId{2}, .slots = 1, .max_slots = 8},
                                 {.id = JobId{30}, .max_slots = 1}}};
  const auto answer = external::read_answer(line, view);
  if (!fuzz::accepted(answer)) return 0;
  CT_ASSERT(answer->review_at > view.now);

  std::vector<JobView> jobs = view.jobs;
  for (const external::Share& share : answer->plan) jobs.at(share.job).slots = share.slots;
  std::uint32_t planned = 0;
  for (const JobView& job : jobs) {
    CT_ASSERT(job.slots >= job.min_slots && job.slots <= job.max_slots);
    planned += job.slots;
  }
  CT_ASSERT(planned <= view.slots);

  if (!answer->mixes) return 0;
  for (const external::Shares& mix : *answer->mixes) {
    std::uint64_t slots = 0;
    for (const external::Share& share : mix) {
      CT_ASSERT(share.job < jobs.size());
      slots += share.slots;
    }
    CT_ASSERT(slots <= view.device_slots);
  }
  return 0;
}
