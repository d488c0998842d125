#include "web/metrics.hpp"

#include <gmock/gmock.h>

namespace ct::web {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(Metrics, LeaveOutWhatIsUnknown) {
  const Views views =
      metrics({.tenants = Json::parse(R"([{"name":"a","slot_s":0,"energy_j":null}])"),
               .power = Json::parse(R"({"meters":[{"name":"m","watts":null,"meter_j":2.5}]})")},
              Json::parse(R"([{"devices":["cpu"],"recent_error_percent":null}])"));
  EXPECT_THAT(views.with_token, HasSubstr("cotenant_energy_joules_total{meter=\"m\"} 2.5\n"));
  EXPECT_THAT(views.with_token, HasSubstr("cotenant_tenant_slot_seconds_total{tenant=\"a\"} 0\n"));
  for (const char* unknown : {"power_watts", "_tenant_energy", "error_ratio", "job_wait_seconds"})
    EXPECT_THAT(views.with_token, Not(HasSubstr(unknown)));
}

TEST(Metrics, CountBucketsCumulatively) {
  const Json counts = Json::parse(R"({"wait_s":{"bounds":[0.5,2],"counts":[1,2,4],"sum":30}})");
  EXPECT_THAT(metrics({.counts = counts}, {}).for_anyone,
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
      metrics({.power = power}, {}).for_anyone,
      testing::EndsWith("gauge\ncotenant_temperature_celsius{sensor=\"a\\\"b\\\\c?d\"} 40\n"));
}

}  // namespace
}  // namespace ct::web
