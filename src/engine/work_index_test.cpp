#include "engine/work_index.hpp"

#include <gmock/gmock.h>

#include <deque>

namespace ct {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

class WorkIndexTest : public ::testing::Test {
 protected:
  Job& add(JobSpec spec) {
    spec.id = JobId{jobs.size() + 1};
    index.add(jobs.emplace_back(spec, Nanos{}));
    return jobs.back();
  }

  std::vector<std::uint64_t> chosen(const Outlook& outlook, std::size_t slots) const {
    std::vector<Job*> found;
    index.choose(outlook, slots, found);
    std::vector<std::uint64_t> ids(found.size());
    std::ranges::transform(found, ids.begin(), [](const Job* job) { return raw(job->id); });
    return ids;
  }

  std::vector<Backlog> backlog() const {
    std::vector<Backlog> totals;
    index.backlog(8, totals);
    return totals;
  }

  std::deque<Job> jobs;
  WorkIndex index{4};
};

TEST_F(WorkIndexTest, ShowsTheSmallestJobsOfTheFirstKinds) {
  for (const std::uint64_t groups : {30, 10, 20}) add({.work = WorkKey{7}, .groups = groups});
  add({.work = WorkKey{1}, .groups = 5});
  add({.work = WorkKey{9}, .groups = 99, .priority = 1});
  EXPECT_THAT(chosen({.works = 2}, 2), ElementsAre(5, 2, 3));
}

TEST_F(WorkIndexTest, AlsoShowsAnElasticPolicyTheJobThatItsCapMakesLongest) {
  for (int i = 0; i < 5; ++i) add({.groups = 10});
  add({.groups = 100, .max_replicas = 1});
  add({.groups = 150, .max_replicas = 3});
  add({.groups = 120, .max_replicas = 2});
  EXPECT_THAT(chosen({.elastic = true, .works = 1}, 4), ElementsAre(1, 2, 6, 8));
}

TEST_F(WorkIndexTest, KeepsItsTotalsAsWorkIsDoneAndDeadlinesPass) {
  Job& first = add({.groups = 30, .deadline = 5ms});
  Job& second = add({.groups = 20, .deadline = 9ms});
  first.groups_left -= 25;
  WorkIndex::count_done(first, 25);
  index.refile(first);
  EXPECT_THAT(chosen({.works = 1}, 1), ElementsAre(1));
  EXPECT_EQ(backlog().at(0).groups_due, 25);

  index.forget_missed_deadlines(6ms);
  EXPECT_THAT(chosen({.elastic = true}, 4), ElementsAre(2));
  EXPECT_EQ(backlog().at(0).groups_due, 20);
  index.remove(second);
  EXPECT_EQ(backlog().at(0).groups, 5);
  EXPECT_EQ(backlog().at(0).groups_due, 0);
  index.remove(first);
  EXPECT_THAT(backlog(), IsEmpty());
}

}  // namespace
}  // namespace ct
