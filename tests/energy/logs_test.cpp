#include "core/text.hpp"
#include "tests/energy/fixture.hpp"

namespace ct::test {
namespace {

using Logs = Metered;

TEST_F(Logs, AsJsonEachLineIsAnObjectWithItsEventAndFields) {
  serve_metered(yaml_for("log_format: JSON\nlog_level: debug"));
  const std::string id = submit("exit 3", {}, "a");
  ASSERT_TRUE(reaches(id, "failed"));
  configure(yaml_for("log_format: json\nlog_level: error"));
  succeed({"config", "reload"});
  succeed({"run", "true"});
  const std::string log = finish_daemon().err;
  std::map<std::string, std::vector<Json>> events;
  for (std::string_view rest = log; !rest.empty();) {
    const Json line = Json::parse(take_until(rest, '\n'));
    EXPECT_THAT(line["time"].get<std::string>(),
                testing::MatchesRegex("20..-..-..T..:..:..\\.......Z"));
    EXPECT_FALSE(line["message"].get<std::string>().empty());
    events[line["event"]].push_back(line);
  }
  EXPECT_EQ(events["serving"].at(0)["socket"], path("socket"));
  EXPECT_EQ(events["no_meter"].at(0)["level"], "info");
  ASSERT_EQ(events["job_ended"].size(), 1);
  const Json& ended = events["job_ended"][0];
  EXPECT_EQ(ended["job"].dump(), id);
  EXPECT_EQ(ended["tenant"], "a");
  EXPECT_EQ(ended["state"], "failed");
}

TEST_F(Logs, AnUnknownFormatOrLevelIsRefused) {
  EXPECT_THAT(refusal({"serve", "--log-format", "xml"}), HasSubstr("write text or json"));
  configure("log_level: loud");
  EXPECT_THAT(refusal({"serve", "--config", path("config.yaml")}), HasSubstr("line 1"));
}

}  // namespace
}  // namespace ct::test
