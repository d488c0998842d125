// A sampler on a fake tree, and all that it has said.
#pragma once

#include <gmock/gmock.h>
#include <poll.h>

#include "os/clock.hpp"
#include "sensors/sampler.hpp"
#include "tests/sensors/fake_tree.hpp"

namespace ct::sensors {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

class SamplerTest : public testing::Test {
 protected:
  void start(const config::Sensors& settings = {}, const std::vector<Gpu>& gpus = {},
             const std::vector<std::string>& fpgas = {}) {
    heard = {};
    ends_.clear();
    sampler = Sampler::open(tree.root(), settings).value();
    sampler->add_fpgas(fpgas);
    sampler->start(gpus);
  }

  // Each as "name(device): rail rail".
  std::vector<std::string> meters() const {
    std::vector<std::string> lines;
    for (const Meter& meter : sampler->meters()) {
      lines.push_back(fmt::format("{}({}):", meter.name, meter.device));
      for (const std::string& rail : meter.rails) lines.back() += " " + rail;
    }
    return lines;
  }

  // Whether it comes true within a minute.
  bool listen_until(const std::function<bool()>& condition) {
    for (const Nanos deadline = os::now() + 60s; !condition();) {
      if (os::now() > deadline) return false;
      pollfd ready{sampler->ready_fd(), POLLIN, 0};
      if (::poll(&ready, 1, 100) == 1) keep(sampler->take());
    }
    return true;
  }

  // Only steps that end after the call count.
  bool hears_step(const std::function<bool(const Step&)>& wanted) {
    const Nanos since = os::now();
    return listen_until([&] {
      return std::ranges::any_of(
          heard.steps, [&](const Step& step) { return step.end > since && wanted(step); });
    });
  }

  bool hears_watts(double watts, std::size_t meter = 0, double tolerance = 1e-6) {
    return hears_step([&](const Step& step) {
      return step.meter == meter && step.joules &&
             std::abs(*step.joules / to_seconds(step.end - step.begin) - watts) <=
                 tolerance * watts;
    });
  }

  bool hears_gap(const std::string& reason) {
    return hears_step([&](const Step& step) { return step.gap.find(reason) != std::string::npos; });
  }

  bool hears_steps(std::size_t more) {
    const std::size_t wanted = heard.steps.size() + more;
    return listen_until([&] { return heard.steps.size() >= wanted; });
  }

  bool hears_total(double joules) {
    return listen_until([&] {
      double total = 0;
      for (const Step& step : heard.steps) total += step.joules.value_or(0);
      return std::abs(total - joules) < 1e-4;
    });
  }

  // Once the first has been read twice, and there are `count` at least.
  std::map<std::string, double> temperatures(std::size_t count) {
    std::map<std::string, double> by_name;
    EXPECT_TRUE(listen_until([&] {
      for (const Temperature& reading : heard.temperatures) by_name[reading.name] = reading.celsius;
      return by_name.size() >= count && heard.temperatures.size() > by_name.size();
    }));
    return by_name;
  }

  test::FakeTree tree;
  std::unique_ptr<Sampler> sampler;
  Readings heard;

 private:
  void keep(const Readings& readings) {
    for (const Step& step : readings.steps) {
      EXPECT_EQ(step.begin, ends_.emplace(step.meter, step.begin).first->second);
      EXPECT_GT(step.end, step.begin);
      EXPECT_EQ(step.joules.has_value(), step.gap.empty());
      EXPECT_EQ(step.rail_watts.size(),
                step.joules ? sampler->meters()[step.meter].rails.size() : 0);
      ends_[step.meter] = step.end;
      heard.steps.push_back(step);
    }
    for (const Temperature& reading : readings.temperatures) heard.temperatures.push_back(reading);
    for (const CpuLoad& load : readings.loads) heard.loads.push_back(load);
    for (const std::string& warning : readings.warnings) heard.warnings.push_back(warning);
  }

  std::map<std::size_t, Nanos> ends_;
};

}  // namespace ct::sensors
