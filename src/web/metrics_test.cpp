#include "web/metrics.hpp"

#include <gmock/gmock.h>

namespace ct::web {
namespace {

using testing::HasSubstr;
using testing::Not;

Views first_metrics(const Listings& listings, const Json& learners) {
  CounterPeaks peaks;
  return metrics(listings, learners, peaks);
}

TEST(Metrics, ACorrectionLowersAGaugeButNoCounter) {
  CounterPeaks peaks;
  const auto after = [&](double joules) {
    const Json tenant{{"name", "a"}, {"energy_j", joules}, {"budget_used_j", joules}};
    return metrics({.tenants = Json::array({tenant})}, {}, peaks).with_token;
  };
  after(10);
  EXPECT_THAT(after(7), testing::AllOf(HasSubstr("energy_joules_total{tenant=\"a\"} 10\n"),
                                       HasSubstr("used_joules{tenant=\"a\"} 7\n")));
  EXPECT_THAT(after(12), HasSubstr("energy_joules_total{tenant=\"a\"} 12\n"));
}

TEST(Metrics, LeaveOutWhatIsUnknown) {
  const Views views = first_metrics(
      {.tenants = Json::parse(R"([{"name":"a","slot_s":0,"energy_j":null}])"),
       .power = Json::parse(R"({"meters":[{"name":"m","watts":null,"meter_j":2.5}]})")},
      Json::parse(R"([{"devices":["cpu"],"recent_error_percent":null}])"));
  EXPECT_THAT(views.with_token, HasSubstr("cotenant_energy_joules_total{meter=\"m\"} 2.5\n"));
  EXPECT_THAT(views.with_token, HasSubstr("cotenant_tenant_slot_seconds_total{tenant=\"a\"} 0\n"));
  for (const char* unknown : {"power_watts", "_tenant_energy", "error_ratio", "job_wait_seconds"})
    EXPECT_THAT(views.with_token, Not(HasSubstr(unknown)));
}

TEST(Metrics, CountEachSlotsMismatches) {
  const Json devices = Json::parse(
      R"([{"name":"cpu","slot_states":[{"state":"free","mismatches":0},{"state":"busy","mismatches":7}]}])");
  EXPECT_THAT(first_metrics({.devices = devices}, {}).with_token,
              HasSubstr("cotenant_slot_mismatches_total{device=\"cpu\",slot=\"0\"} 0\n"
                        "cotenant_slot_mismatches_total{device=\"cpu\",slot=\"1\"} 7\n"));
}

TEST(Metrics, CountBucketsCumulatively) {
  const Json counts = Json::parse(R"({"wait_s":{"bounds":[0.5,2],"counts":[1,2,4],"sum":30}})");
  EXPECT_THAT(first_metrics({.counts = counts}, {}).for_anyone,
              HasSubstr("# TYPE cotenant_job_wait_seconds histogram\n"
                        "cotenant_job_wait_seconds_bucket{le=\"0.5\"} 1\n"
                        "cotenant_job_wait_seconds_bucket{le=\"2\"} 3\n"
                        "cotenant_job_wait_seconds_bucket{le=\"+Inf\"} 7\n"
                        "cotenant_job_wait_seconds_sum 30\n"
                        "cotenant_job_wait_seconds_count 7\n"));
}

TEST(Metrics, EscapeLabelsAndRepeatNoSeries) {
  const Json sensor{{"name", "a\"b\\c\nd"}, {"celsius", 40}};
  const Json power{{"temperatures", {sensor, sensor}}};
  EXPECT_THAT(
      first_metrics({.power = power}, {}).for_anyone,
      testing::EndsWith("gauge\ncotenant_temperature_celsius{sensor=\"a\\\"b\\\\c?d\"} 40\n"));
}

}  // namespace
}  // namespace ct::web
