#include "daemon/model_store.hpp"

#include <gmock/gmock.h>
#include <sys/resource.h>

#include <csignal>
#include <filesystem>

#include "knowledge/model_file.hpp"
#include "knowledge/testing/sealed.hpp"
#include "os/file.hpp"

namespace ct::daemon {
namespace {

namespace fs = std::filesystem;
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
  void SetUp() override { ASSERT_TRUE(open().save(evidence_of(2))); }

  ModelStore open() const { return {folder.path(), kType}; }
  static std::string read(const std::string& file) {
    return os::read_file(file, 1U << 20U).value();
  }

  const os::TempFolder folder = os::TempFolder::create().value();
  const std::string path = open().path();
};

TEST_F(ModelStoreTest, EachTypeHasAFileOfItsOwn) {
  EXPECT_EQ(fs::path(path).parent_path(), folder.path() + "/models");
  EXPECT_EQ(open().load()->rows(), 2);
  EXPECT_NE(ModelStore(folder.path(), {"cuda", "Card/../1", 4}).path(), path);
  EXPECT_NE(ModelStore(folder.path(), {"cuda", "card 1", 8}).path(), path);
}

TEST_F(ModelStoreTest, EveryDamagedFileIsKeptUnderANameOfItsOwn) {
  const std::vector<std::string> damaged{read(path).substr(0, 50), "", "garbage",
                                         encode(evidence_of(1, {"cpu", "other", 2}))};
  for (const std::string& bytes : damaged) {
    ASSERT_TRUE(os::write_file(path, {bytes}));
    ModelStore store = open();
    EXPECT_FALSE(store.load());
    EXPECT_THAT(store.problems(), ElementsAre(HasSubstr(".damaged-")));
    EXPECT_TRUE(store.save(evidence_of(1)));
  }
  for (std::size_t i = 0; i < damaged.size(); ++i) {
    EXPECT_EQ(read(fmt::format("{}.damaged-{}", path, i + 1)), damaged[i]);
  }
}

TEST_F(ModelStoreTest, ANewerFileIsNeverReplaced) {
  const std::string newer = knowledge::testing::of_a_later_version(read(path));
  ASSERT_TRUE(os::write_file(path, {newer}));
  ModelStore store = open();
  EXPECT_FALSE(store.load());
  EXPECT_FALSE(store.save(evidence_of(1)));
  EXPECT_THAT(store.problems(), ElementsAre(HasSubstr("version 99")));
  EXPECT_EQ(read(path), newer);
}

TEST_F(ModelStoreTest, ASecondDaemonReadsButDoesNotWrite) {
  ModelStore first = open();
  ModelStore second = open();
  ASSERT_TRUE(first.load());
  EXPECT_TRUE(second.load());
  EXPECT_FALSE(second.save(evidence_of(1)));
  EXPECT_THAT(second.problems(), ElementsAre(HasSubstr("--state")));
  EXPECT_TRUE(first.save(evidence_of(3)));
}

TEST_F(ModelStoreTest, AWriteThatFailsHalfwayLosesNothing) {
  const std::string stored = read(path);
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
  EXPECT_EQ(read(path), stored);
  EXPECT_THAT(store.problems(), ElementsAre(HasSubstr("cannot write")));
  EXPECT_TRUE(store.save(evidence_of(8)));
  EXPECT_THAT(store.problems(), IsEmpty());
}

// In a container, the next daemon has the same process id as the one that was killed.
TEST_F(ModelStoreTest, WhatAKilledDaemonLeftHalfWrittenIsRemoved) {
  ASSERT_TRUE(os::write_file(fmt::format("{}.{}.partial", path, ::getpid()), {"half"}));
  ModelStore store = open();
  EXPECT_TRUE(store.load());
  EXPECT_TRUE(store.save(evidence_of(3)));
}

}  // namespace
}  // namespace ct::daemon
