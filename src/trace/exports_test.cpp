// Capture files, selections, and the three exports.
#include "trace/exports.hpp"

#include <gmock/gmock.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "trace/capture_file.hpp"
#include "trace/selection.hpp"

namespace ct::trace {
namespace {

using namespace std::chrono_literals;
using nlohmann::json;
using testing::AllOf;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::Not;

std::string stored_file() {
  std::ifstream file(COTENANT_SOURCE_DIR "/src/trace/testing/version-1.trace", std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

Trace stored_trace() { return decode_capture(stored_file()).value(); }

std::vector<json> events_of(const Trace& trace, const std::string& phase) {
  std::vector<json> events = json::parse(to_chrome_json(trace))["traceEvents"];
  std::erase_if(events, [&](const json& event) { return event["ph"] != phase; });
  return events;
}

TEST(CaptureFile, OpensVersion1AndWritesItAgain) {
  const Trace trace = stored_trace();
  EXPECT_THAT(trace.devices, ElementsAre(FieldsAre("gpu0", 8), FieldsAre("cpu", 2)));
  EXPECT_THAT(trace.spans.at(2), FieldsAre(1025ms, 1060ms, JobId{7}, 300, 1, 1, 1, Activity::run));
  EXPECT_THAT(trace.cause.value(), FieldsAre(1060ms, "job 7 failed"));
  EXPECT_EQ(encode_capture(trace), stored_file());
}

TEST(CaptureFile, RefusesEveryCutAndEveryChangedByte) {
  const std::string file = stored_file();
  for (std::size_t at = 0; at < file.size(); ++at) {
    EXPECT_THAT(decode_capture(file.substr(0, at)).error().message,
                HasSubstr(at == 0  ? "empty"
                          : at < 8 ? "no capture"
                                   : "cut short"));
    std::string changed = file;
    changed[at] ^= 4;
    EXPECT_FALSE(decode_capture(changed)) << at;
  }
  EXPECT_THAT(decode_capture(file + "x").error().message, HasSubstr("follows its end"));
}

TEST(CaptureFile, RefusesANewerVersionAndNonsenseUnderARightChecksum) {
  EXPECT_THAT(decode_capture(seal_capture("", 2)).error(),
              FieldsAre(COTENANT_VERSION, HasSubstr("version 2")));
  Trace trace = stored_trace();
  trace.spans[2].slot = 2;
  EXPECT_THAT(decode_capture(encode_capture(trace)).error().message, HasSubstr("make no sense"));
}

TEST(Selection, NarrowsToJobsDevicesAndTenants) {
  Trace trace = stored_trace();
  ASSERT_TRUE(select(trace, {IdRanges::parse("7").value(), {"ana"}, {"cpu"}}));
  EXPECT_EQ(std::pair(trace.begin, trace.end), std::pair(Nanos(1010ms), Nanos(1060ms)));
  EXPECT_THAT(trace.devices, ElementsAre(FieldsAre("cpu", 2)));
  EXPECT_THAT(trace.spans,
              AllOf(testing::SizeIs(3), testing::Each(testing::Field(&Span::device, 0))));
  EXPECT_THAT(trace.series.at(0).times, ElementsAre(1010ms, 1050ms));
  EXPECT_FALSE(trace.spans_lost_until);
  EXPECT_THAT(select(trace, {.devices = {"gpu0"}}).error().message, HasSubstr("it has cpu"));
  ASSERT_TRUE(select(trace, {.tenants = {"bo"}}));
  EXPECT_TRUE(trace.spans.empty());
  EXPECT_THAT(select(trace, {IdRanges::parse("7").value()}).error().message,
              HasSubstr("no such job"));
}

TEST(ChromeJson, HasAThreadForEachSlotAsyncWaitsAndCounters) {
  const Trace trace = stored_trace();
  const json run = events_of(trace, "X").at(1);
  EXPECT_EQ(run["name"], "sort");
  EXPECT_NEAR(run["ts"].get<double>(), 25'000, 0.002);
  EXPECT_NEAR(run["dur"].get<double>(), 35'000, 0.002);
  EXPECT_EQ(run["args"], json::parse(R"({"job":7,"tenant":"ana","name":"sort","groups":300})"));
  std::map<int, std::string> names;
  for (const json& event : events_of(trace, "M")) {
    if (event["args"].contains("name")) {
      EXPECT_TRUE(names.emplace(event["tid"], event["args"]["name"]).second) << event;
    }
  }
  EXPECT_EQ(names.size(), 13U);
  EXPECT_EQ(names[run["pid"]] + " " + names[run["tid"]], "cpu slot 1");

  const json begin = events_of(trace, "b").at(0);
  const json end = events_of(trace, "e").at(0);
  for (const char* key : {"pid", "cat", "name", "id"}) EXPECT_EQ(begin.at(key), end.at(key));
  EXPECT_EQ(begin["ts"], 10'000);
  EXPECT_EQ(end["ts"], 20'000);
  const auto counters = events_of(trace, "C");
  EXPECT_EQ(counters.at(0)["args"]["W"], 71.5);
  EXPECT_EQ(counters.at(1)["name"], "probe 9");
  EXPECT_EQ(events_of(trace, "i").at(0)["name"], "gap in gpu0 power");
}

TEST(ChromeJson, EventsOfAThreadNeverOverlapEvenInFloatingPoint) {
  Trace trace{.end = 1s, .devices = {{"gpu0", 1}}, .labels = {{}}};
  for (int i = 0; i < 300; ++i) {
    trace.spans.push_back({.begin = i * 333ns, .end = (i + 1) * 333ns, .slot = 0});
    trace.spans.push_back({.begin = i * 333ns, .end = (i + 3) * 333ns});
  }
  std::map<int, double> free_at;
  for (const json& event : events_of(trace, "X")) {
    const double begin = event["ts"];
    ASSERT_GE(begin, std::exchange(free_at[event["tid"]], begin + event["dur"].get<double>()));
  }
  EXPECT_EQ(free_at.size(), 4U);
}

TEST(Csv, HasARowForEachSpanAndSample) {
  EXPECT_EQ(to_csv(stored_trace()),
            "kind,start_s,end_s,start_unix_s,device,slot,job,tenant,name,groups,value,unit\n"
            "trigger,0.060000000,0.060000000,1798527601.060000000,,,,,job 7 failed,,,\n"
            "lost,0.000000000,0.005000000,1798527601.000000000,,,,,jobs,,,\n"
            "wait,0.010000000,0.020000000,1798527601.010000000,cpu,,7,ana,sort,,,\n"
            "load,0.020000000,0.025000000,1798527601.020000000,cpu,1,7,ana,sort,,,\n"
            "run,0.025000000,0.060000000,1798527601.025000000,cpu,1,7,ana,sort,300,,\n"
            "power,0.000000000,0.050000000,1798527601.000000000,,,,,gpu0,,71.5,W\n"
            "power,0.050000000,0.100000000,1798527601.050000000,,,,,gpu0,,,W\n"
            "signal,0.001000000,0.100000000,1798527601.001000000,,,,,probe 9,,1,\n");
}

TEST(Exports, KeepNamesAsText) {
  const std::string name = "=</script><img a='\"\\'>&\x1b\n\xff";
  Trace trace = stored_trace();
  trace.labels[1] = {name, name};
  trace.devices[1].name = trace.series[0].name = trace.signals[0].name = trace.cause->text = name;
  EXPECT_EQ(events_of(trace, "X").at(1)["name"], "=</script><img a='\"\\'>&???");
  EXPECT_THAT(to_chrome_json(trace), Not(HasSubstr("<")));
  EXPECT_THAT(to_csv(trace), AllOf(HasSubstr(",\"'=</script><img a='\"\"\\'>&???\","),
                                   Not(HasSubstr(",=")), Not(HasSubstr(",\"="))));
  EXPECT_THAT(to_svg(trace), AllOf(HasSubstr("=&#60;/script&#62;"), Not(HasSubstr("</script")),
                                   Not(HasSubstr("<img")), Not(HasSubstr("\"")),
                                   Not(HasSubstr("\x1b")), Not(HasSubstr("\xff"))));
}

TEST(Picture, NamesWhatItShows) {
  EXPECT_THAT(
      to_svg(stored_trace()),
      AllOf(HasSubstr("from 2026-12-29 07:00:01 UTC: job 7 failed"), HasSubstr(">cpu slot 1<"),
            HasSubstr(">ana: sort<"), HasSubstr("ana: sort, run 35 ms, job 7"),
            HasSubstr("Power, W"), HasSubstr("only the last 95 ms"), Not(HasSubstr("nan"))));
  EXPECT_THAT(to_svg({}), AllOf(testing::EndsWith("</svg>\n"), Not(HasSubstr("nan"))));
}

TEST(Picture, StaysSmallWhateverTheTraceHolds) {
  Trace trace{.end = 100ms, .devices = {{"cpu", 1024}}, .series = {{Quantity::power, "cpu"}}};
  for (std::uint32_t i = 0; i < 100'000; ++i) {
    trace.labels.push_back({"ana", std::to_string(i)});
    trace.spans.push_back(
        {.begin = i * 1us, .end = (i + 1) * 1us, .label = i, .slot = i * 7 % 1024});
    trace.series[0].times.emplace_back(i * 1us);
    trace.series[0].values.push_back(i == 54'321 ? 700 : i % 100);
  }
  const std::string picture = to_svg(trace);
  EXPECT_LT(picture.size(), 1U << 20U);
  EXPECT_THAT(picture, AllOf(HasSubstr(">cpu 1008-1023<"), HasSubstr(">800<")));
}

}  // namespace
}  // namespace ct::trace
