#include "worker/vote.hpp"

#include <gmock/gmock.h>

#include <string>
#include <vector>

namespace ct::worker {
namespace {

using testing::ElementsAre;

struct Ballot {
  Ballot(const std::vector<std::string>& texts, std::size_t slice_bytes)
      : result(texts.front().size(), '?') {
    std::vector<const std::byte*> replicas;
    replicas.reserve(texts.size());
    for (const std::string& text : texts) replicas.push_back(std::as_bytes(std::span(text)).data());
    vote(replicas, slice_bytes, std::as_writable_bytes(std::span(result)), tally);
  }

  std::string result;
  Completion tally;
};

TEST(Vote, CopiesWhatAllAgreeOn) {
  const Ballot ballot({"aaaabbbbc", "aaaabbbbc"}, 9);
  EXPECT_EQ(ballot.result, "aaaabbbbc");
  EXPECT_THAT(ballot.tally.mismatches, ElementsAre(0, 0, 0));
  EXPECT_FALSE(ballot.tally.disputed);
}

TEST(Vote, OutvotesAnyOneOfThreeInEachWord) {
  const Ballot ballot({"XaaabbbbccccddddeX", "aaaabXXbccccddddee", "aaaabbbbcccXXdddee"}, 100);
  EXPECT_EQ(ballot.result, "aaaabbbbccccddddee");
  EXPECT_THAT(ballot.tally.mismatches, ElementsAre(2, 1, 2));
  EXPECT_FALSE(ballot.tally.disputed);
}

TEST(Vote, TakesTheLastWordWhereThereIsNoMajority) {
  // Bit by bit, the first word of the three would have a majority.
  const Ballot three({"Xaaabbbb", "aXaabbbb", "aaXabbbX"}, 8);
  EXPECT_EQ(three.result, "aaXabbbb");
  EXPECT_THAT(three.tally.mismatches, ElementsAre(1, 1, 2));
  EXPECT_TRUE(three.tally.disputed);

  const Ballot two({"aaaabbbb", "aaaaXbbX"}, 8);
  EXPECT_EQ(two.result, "aaaaXbbX");
  EXPECT_THAT(two.tally.mismatches, ElementsAre(1, 1, 0));
  EXPECT_TRUE(two.tally.disputed);
}

TEST(Vote, NeverJoinsTwoGroupsInOneWord) {
  const Ballot ballot({"aaXbbbcc", "aaaXbbcc", "aaabbbcX"}, 3);
  EXPECT_EQ(ballot.result, "aaabbbcc");
  EXPECT_THAT(ballot.tally.mismatches, ElementsAre(1, 1, 1));
  EXPECT_FALSE(ballot.tally.disputed);
}

}  // namespace
}  // namespace ct::worker
