#include "sensors/polling.hpp"

#include <gmock/gmock.h>

#include <atomic>

#include "os/clock.hpp"

namespace ct::sensors {
namespace {

using namespace std::chrono_literals;

Step step_of_one_joule(Nanos begin, Nanos end) {
  return {0, begin, end, 1, "", {1 / to_seconds(end - begin)}};
}

TEST(Outbox, StaysBoundedAndLosesNoEnergy) {
  Outbox outbox(os::make_eventfd().value());
  outbox.add_meter({});
  constexpr int kSteps = 2 * Outbox::kMostPending;
  for (int i = 0; i < kSteps; ++i) {
    outbox.post(step_of_one_joule(i * 1s, (i + 1) * 1s), CpuLoad{});
    outbox.post(Temperature{"die", {}, 40});
    outbox.warn("the same");
  }
  const Readings readings = outbox.take();
  EXPECT_EQ(readings.steps.size(), Outbox::kMostPending);
  EXPECT_EQ(readings.loads.size(), Outbox::kMostPending);
  EXPECT_EQ(readings.temperatures.size(), Outbox::kMostPending);
  EXPECT_EQ(readings.warnings.size(), 1);
  double joules = 0;
  for (const Step& step : readings.steps) joules += step.joules.value();
  EXPECT_EQ(joules, kSteps);
  EXPECT_EQ(readings.steps.back().end, kSteps * 1s);
}

TEST(Outbox, GivesGapsForASilentMeterAndKeepsItsStepsUnbroken) {
  Outbox outbox(os::make_eventfd().value());
  outbox.add_meter({});
  outbox.post(step_of_one_joule(0s, 1s));
  for (unsigned round = 0; round <= Outbox::kSilentRounds; ++round) outbox.patrol(9s);
  outbox.post(step_of_one_joule(1s, 10s));
  outbox.post(step_of_one_joule(10s, 11s));
  const std::vector<Step> steps = outbox.take().steps;
  ASSERT_EQ(steps.size(), 4);
  for (std::size_t i = 1; i < steps.size(); ++i) EXPECT_EQ(steps[i].begin, steps[i - 1].end);
  EXPECT_EQ(steps[1].gap, "the sensor does not answer");
  EXPECT_FALSE(steps[2].joules);
  EXPECT_EQ(steps[3].joules, 1);
}

void start_polling(Crew& crew, std::size_t index, Probe read, Nanos interval = kStepLength) {
  crew.outbox().add_meter(os::now());
  const WiredMeter wired{.sensors = {{.interval = interval, .read = std::move(read)}}};
  crew.start([=](Station& station) { poll_meter(station, index, wired); });
}

void await_steps(Crew& crew, std::size_t meter, std::ptrdiff_t count) {
  for (; count > 0; std::this_thread::sleep_for(10ms)) {
    count -= std::ranges::count(crew.outbox().take().steps, meter, &Step::meter);
  }
}

TEST(Polling, AHungSensorHoldsUpNeitherAnotherNorTheEnd) {
  auto crew = Crew::create().value();
  std::promise<void> release;
  auto hung = std::make_shared<std::future<void>>(release.get_future());
  const std::weak_ptr<void> still_hung = hung;
  start_polling(*crew, 0, [released = std::move(hung)] {
    released->wait();
    return 1.0;
  });
  start_polling(*crew, 1, [] { return 1.0; });
  await_steps(*crew, 1, 3);
  crew.reset();
  EXPECT_FALSE(still_hung.expired());
  release.set_value();
  while (!still_hung.expired()) std::this_thread::sleep_for(1ms);
}

TEST(Polling, ReadsNoMoreOftenThanASensorUpdates) {
  const Nanos began = os::now();
  const auto reads = std::make_shared<std::atomic<int>>(0);
  const auto crew = Crew::create().value();
  start_polling(
      *crew, 0, [reads] { return ++*reads; }, 1s);
  await_steps(*crew, 0, 5);
  const int counted = *reads;
  EXPECT_LE(counted, 1 + (os::now() - began) / 1s);
}

}  // namespace
}  // namespace ct::sensors
