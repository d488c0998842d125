#include "daemon/blame.hpp"

#include <gmock/gmock.h>
#include <sys/wait.h>

#include <csignal>

namespace ct::daemon {
namespace {

using testing::HasSubstr;

const Casualty kPlain{.intact = false};
const Casualty kInPlace{.updates_in_place = true, .intact = false};
const Casualty kSawFault{.updates_in_place = true,
                         .device_fault = Error{COTENANT_DEVICE_LOST, "illegal address"}};
const WorkerEnd kRetired{.status = SIGKILL, .retired = true};
const WorkerEnd kKilledFromOutside{.status = SIGKILL};

std::vector<Verdict> blame(const std::vector<Casualty>& casualties, const WorkerEnd& end) {
  return assign_blame(casualties, end);
}

TEST(Blame, RetirementSparesWhatCanRunAgain) {
  const auto verdicts = blame({kPlain, kInPlace}, kRetired);
  EXPECT_FALSE(verdicts[0].error || verdicts[0].suspect || verdicts[0].isolate);
  EXPECT_EQ(verdicts[1].error.value().status, COTENANT_DEVICE_LOST);
  EXPECT_THAT(verdicts[1].error.value().message, HasSubstr("another job's"));
}

TEST(Blame, AJobThatNeverStartedIsInnocentButNotTriedForEver) {
  const WorkerEnd aborted{.status = SIGABRT};
  const Verdict first = blame({{.updates_in_place = true, .started = false}}, aborted)[0];
  EXPECT_TRUE(first.suspect && !first.error && !first.isolate);
  EXPECT_EQ(blame({{.unexplained_losses = 2, .started = false}}, aborted)[0].error.value().status,
            COTENANT_SYSTEM);
}

TEST(Blame, SuspectsOfADeviceFaultRunAloneUntilOneIsCaught) {
  for (const Verdict& verdict : blame({kSawFault, kSawFault}, kRetired)) {
    EXPECT_TRUE(verdict.isolate && !verdict.error);
  }
  EXPECT_THAT(blame({kSawFault}, kRetired)[0].error.value().message, HasSubstr("illegal address"));
}

TEST(Blame, ALoneJobIsGuiltyOfAnExitButNotOfAKill) {
  EXPECT_THAT(blame({kPlain}, {.status = W_EXITCODE(3, 0)})[0].error.value().message,
              HasSubstr("status 3"));
  const Verdict killed = blame({kPlain}, kKilledFromOutside)[0];
  EXPECT_TRUE(killed.suspect && !killed.error && !killed.isolate);
  EXPECT_THAT(blame({{.unexplained_losses = 2}}, kKilledFromOutside)[0].error.value().message,
              HasSubstr("3 times"));
}

TEST(Blame, AWorkerThatCannotStartFailsItsJobsWithTheReason) {
  const WorkerEnd end{.status = W_EXITCODE(1, 0),
                      .was_ready = false,
                      .start_error = Error{COTENANT_LIMIT, "no memory"}};
  for (const Verdict& verdict : blame({kPlain, kInPlace}, end))
    EXPECT_EQ(verdict.error.value().message, "no memory");
}

}  // namespace
}  // namespace ct::daemon
