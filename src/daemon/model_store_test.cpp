#include "daemon/model_store.hpp"

#include <gmock/gmock.h>
#include <sys/resource.h>

#include <csignal>

#include "knowledge/model_file.hpp"
#include "knowledge/testing/sealed.hpp"
#include "os/file.hpp"
#include "store/state_folder.hpp"

namespace ct::daemon {
namespace {

using knowledge::Evidence;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const knowledge::DeviceType kType{"cuda", "Card/../1", 8};

Evidence evidence_of(std::uint32_t rows, const knowledge::DeviceType& type = kType) {
  Evidence evidence(type, {}, {});
  evidence.introduce(WorkKey{1}, {"triad"});
  for (std::uint32_t i = 1; i <= rows; ++i)
    evidence.add(WorkKey{1}, {{WorkKey{1}, i}}, {i, 1, 2.0});
  return evidence;
}

class ModelStoreTest : public testing::Test {
 protected:
  void SetUp() override {
    ModelStore store = open();
    ASSERT_FALSE(store.load());
    ASSERT_TRUE(store.save(evidence_of(2)));
  }

  ModelStore open() const { return {folder.path(), kType}; }

  std::string read(const std::string& row) const {
    std::string bytes = "(missing)";
    EXPECT_TRUE(state.database->run("SELECT file FROM models WHERE name = ?", {row},
                                    [&](store::Row found) { bytes = found.text(); }));
    return bytes;
  }

  void write(const std::string& bytes) const {
    ASSERT_TRUE(state.database->run("INSERT OR REPLACE INTO models VALUES (?, ?)",
                                    {name, store::Blob{bytes}}));
  }

  const os::TempFolder folder = os::TempFolder::create().value();
  const store::StateFolder state = store::StateFolder::open(folder.path()).value();
  const std::string name = open().name();
};

TEST_F(ModelStoreTest, EachTypeHasARowOfItsOwn) {
  EXPECT_EQ(open().load()->rows(), 2);
  EXPECT_FALSE(ModelStore(folder.path(), {"cuda", "Card/../1", 4}).load());
  EXPECT_FALSE(ModelStore(folder.path(), {"cuda", "card 1", 8}).load());
}

TEST_F(ModelStoreTest, EveryDamagedModelIsKeptUnderANameOfItsOwn) {
  const std::vector<std::string> damaged{read(name).substr(0, 50), "", "garbage",
                                         encode(evidence_of(1, {"cpu", "other", 2}))};
  for (const std::string& bytes : damaged) {
    write(bytes);
    ModelStore store = open();
    EXPECT_FALSE(store.load());
    EXPECT_THAT(store.problems(), ElementsAre(HasSubstr(".damaged-")));
    EXPECT_TRUE(store.save(evidence_of(1)));
  }
  for (std::size_t i = 0; i < damaged.size(); ++i)
    EXPECT_EQ(read(fmt::format("{}.damaged-{}", name, i + 1)), damaged[i]);
}

TEST_F(ModelStoreTest, ANewerModelIsNeverReplaced) {
  const std::string newer = knowledge::testing::of_a_later_version(read(name));
  write(newer);
  ModelStore store = open();
  EXPECT_FALSE(store.load());
  EXPECT_FALSE(store.save(evidence_of(1)));
  EXPECT_THAT(store.problems(), ElementsAre(HasSubstr("version 99")));
  EXPECT_EQ(read(name), newer);
}

TEST_F(ModelStoreTest, AWriteThatFailsHalfwayLosesNothing) {
  const std::string stored = read(name);
  ModelStore store = open();
  ASSERT_TRUE(store.load());
  std::signal(SIGXFSZ, SIG_IGN);
  rlimit usual{};
  ASSERT_EQ(::getrlimit(RLIMIT_FSIZE, &usual), 0);
  const rlimit tight{100, usual.rlim_max};
  ::setrlimit(RLIMIT_FSIZE, &tight);
  const bool saved = store.save(evidence_of(8)).has_value();
  ::setrlimit(RLIMIT_FSIZE, &usual);
  EXPECT_FALSE(saved);
  EXPECT_EQ(read(name), stored);
  EXPECT_THAT(store.problems(), ElementsAre(HasSubstr("cannot write")));
  EXPECT_TRUE(store.save(evidence_of(8)));
  EXPECT_THAT(store.problems(), IsEmpty());
}

}  // namespace
}  // namespace ct::daemon
