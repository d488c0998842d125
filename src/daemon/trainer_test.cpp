#include "daemon/trainer.hpp"

#include <gmock/gmock.h>

#include <map>

#include "learn/registry/registry.hpp"
#include "os/clock.hpp"
#include "os/file.hpp"
#include "store/state_folder.hpp"

namespace ct::daemon {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;

constexpr WorkKey kA{1};
constexpr WorkKey kB{2};

class TrainerTest : public testing::Test {
 protected:
  void start() {
    const DeviceEntry card{.info = {DeviceKind::cuda, 8, "card"}};
    const DeviceEntry cpu{.info = {DeviceKind::cpu, 2, "cpu"}};
    trainer.emplace(std::array{card, card, cpu},
                    knowledge::LearnerSettings{model_kinds().front().make}, folder.path(),
                    os::make_eventfd().value());
  }

  void observe(DeviceIndex device, WorkKey work) {
    trainer->label(work, {.kernel = "kernel"});
    trainer->observe(os::now(), {device, {work, {{work, 1}}, 2, 4}});
  }

  // The devices whose latest snapshot knows `work` at the moment that the reply to `task` comes.
  std::vector<DeviceIndex> knowing_after(WorkKey work, Trainer::Task task = nullptr) {
    std::optional<std::vector<DeviceIndex>> knowing;
    if (!task) task = [](std::span<DeviceModel>) { return ""; };
    trainer->ask(std::move(task), [&](const Result<std::string>&) {
      knowing.emplace();
      for (const auto& [device, predictor] : latest_) {
        if (predictor->predict(work, Mix{{work, 1}})) knowing->push_back(device);
      }
    });
    for (trainer->step(os::now()); !knowing; std::this_thread::sleep_for(1ms)) {
      trainer->deliver(
          [&](DeviceIndex device, const auto& model) { latest_[device] = model.predictor; });
    }
    return *knowing;
  }

  const os::TempFolder folder = os::TempFolder::create().value();
  const store::StateFolder state = store::StateFolder::open(folder.path()).value();
  std::optional<Trainer> trainer;

 private:
  std::map<DeviceIndex, std::shared_ptr<const Predictor>> latest_;
};

TEST_F(TrainerTest, DevicesOfOneTypePoolWhatTheyLearnAcrossARestart) {
  start();
  observe(0, kA);
  observe(1, kB);
  trainer.reset();
  start();
  EXPECT_THAT(knowing_after(kA), ElementsAre(0, 1));
  EXPECT_THAT(knowing_after(kB), ElementsAre(0, 1));
}

TEST_F(TrainerTest, AResetIsInForceBeforeItsReplyAndLearningGoesOn) {
  start();
  observe(2, kA);
  EXPECT_THAT(knowing_after(kA), ElementsAre(2));
  const auto reset = [](std::span<DeviceModel> models) {
    return models[1].replace(models[1].no_evidence()).map([] { return std::string(); });
  };
  EXPECT_THAT(knowing_after(kA, reset), IsEmpty());
  observe(2, kA);
  EXPECT_THAT(knowing_after(kA), ElementsAre(2));
}

TEST(LoadGauge, GivesSharesOfTheLastShortSpan) {
  LoadGauge gauge;
  ASSERT_TRUE(gauge.is_due(0s));
  gauge.update(0s, os::parse_cpu_ticks("cpu  100 0 50 1000 9 0 0 0 0 0\ncpu0 1 2 3"));
  EXPECT_THAT(gauge.shares(), IsEmpty());
  EXPECT_FALSE(gauge.is_due(100ms));
  gauge.update(1s, os::parse_cpu_ticks("cpu  140 10 70 1020 14 3 2 77 0 0\n"));
  EXPECT_THAT(gauge.shares(), ElementsAre(0.5, 0.25, 0.25));
  gauge.update(1min, os::CpuTicks{200, 100, 9000});
  EXPECT_THAT(gauge.shares(), IsEmpty());
  EXPECT_FALSE(os::parse_cpu_ticks("cpu 1 2"));
}

}  // namespace
}  // namespace ct::daemon
