// Whatever a tenant asks about the trace, the page is small and names no other tenant's job.
#include "fuzz.hpp"
#include "trace/page.hpp"

using namespace ct;

namespace {

struct OthersJobs final : trace::Unfinished {
  static constexpr trace::Author kOther{Owner{2}, "secret tenant", "secret name"};

  OthersJobs() {
    for (std::uint64_t id = 1; id < 1000; ++id) {
      stints.add({.end = Nanos(id), .job = JobId{id}, .groups = 1, .slot = 0}, kOther);
      samples.add(trace::Quantity::power, "gpu0", {Nanos(id), 1.0 * id});
    }
  }

  std::optional<JobId> visit_waiting(JobId /*after*/, Nanos now,
                                     const Visit& visit) const override {
    visit(trace::Stint::of_wait(JobId{1000}, 0, {}, now), kOther);
    return std::nullopt;
  }
  void visit_running(Nanos now, const Visit& visit) const override {
    visit({.end = now, .job = JobId{1001}, .slot = 0}, kOther);
  }

  std::vector<trace::Device> devices{{"cpu", 1}};
  trace::StintLog stints{16 << 10};
  trace::SampleLog samples{1 << 10};
};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const OthersJobs jobs;
  const auto question = trace::Question::decode(fuzz::text_of(data, size));
  if (!fuzz::accepted(question)) return 0;
  CT_ASSERT(trace::Question::decode(question->encode()).value().encode() == question->encode());
  const trace::Page page = trace::write_page(
      {jobs.devices, jobs.stints, jobs.samples, jobs, Nanos(1), Nanos(1000)}, *question, Owner{1});
  CT_ASSERT(page.text.size() <= trace::kPageBytes);
  CT_ASSERT(page.text.find("secret") == std::string::npos);
  return 0;
}
