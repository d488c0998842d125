#include "knowledge/model_file.hpp"

#include <gmock/gmock.h>

#include <fstream>
#include <sstream>

#include "knowledge/testing/sealed.hpp"

namespace ct::knowledge {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsNan;

// Made-up figures. The file must never be written again: it stands for those that users have.
std::string version_1() {
  std::ostringstream bytes;
  bytes << std::ifstream(COTENANT_SOURCE_DIR "/src/knowledge/testing/version-1.model").rdbuf();
  return bytes.str();
}

TEST(ModelFile, OfVersion1Opens) {
  const auto devices = decode(version_1());
  ASSERT_TRUE(devices) << devices.error().message;
  const Evidence& evidence = devices->at(0);
  EXPECT_EQ(evidence.type(), (DeviceType{"cuda", "Example GPU", 8}));
  EXPECT_THAT(evidence.contexts(), ElementsAre("cpu_user", "cpu_kernel", "cpu_idle"));
  EXPECT_THAT(evidence.rails(), ElementsAre("board"));
  const WorkRecord& chase = evidence.works().at(WorkKey{2});
  EXPECT_EQ(chase.label, (WorkLabel{"chase", WorkKey{20}, 68, true}));
  EXPECT_EQ(chase.samples, 7);
  EXPECT_EQ(chase.beside.at(WorkKey{1}), 5);

  const std::vector<Evidence::Row> rows = evidence.in_time_order();
  ASSERT_EQ(rows.size(), 3);
  EXPECT_THAT(rows[0].reading->watts, ElementsAre(IsNan()));
  EXPECT_TRUE(rows[1].taken_with(rows[2]));
  const Observation last = rows[2].observation();
  EXPECT_EQ(last.mix, (Mix{{WorkKey{1}, 7}, {WorkKey{2}, 1}}));
  EXPECT_EQ(last.group_ms, 2.5);
  EXPECT_EQ(last.busy_ms, 50);
  EXPECT_THAT(last.context, ElementsAre(0.25, 0.125, 0.625));
  EXPECT_THAT(last.watts, ElementsAre(390));
}

TEST(ModelFile, IsWrittenAsItWasRead) {
  const Evidence evidence = decode(version_1()).value().at(0);
  EXPECT_EQ(encode(evidence), version_1());
  EXPECT_EQ(decode(encode(std::array{&evidence, &evidence})).value().size(), 2);
}

TEST(ModelFile, EveryCutAndEveryFlippedBitIsDamage) {
  const std::string good = version_1();
  EXPECT_EQ(decode("").error().message, "is empty");
  EXPECT_EQ(decode("mix,kernel\n").error().message, "is not a model file");
  EXPECT_FALSE(decode(good + "x"));
  for (std::size_t at = 1; at < good.size(); ++at) {
    ASSERT_EQ(decode(good.substr(0, at)).error().message, "is cut short") << at;
  }
  for (std::size_t bit = 0; bit < good.size() * 8; ++bit) {
    std::string bad = good;
    bad[bit / 8] = static_cast<char>(bad[bit / 8] ^ 1 << bit % 8);
    const auto result = decode(bad);
    ASSERT_FALSE(result) << bit;
    ASSERT_EQ(result.error().status, COTENANT_INVALID) << bit;
  }
}

TEST(ModelFile, NonsenseUnderARightChecksumIsRefusedOrHarmless) {
  const std::string good = version_1();
  std::string complaints;
  for (const char filling : {'\xff', '\x7f', '\0'}) {
    for (std::size_t at = testing::kBodyOffset; at + 4 + 32 <= good.size(); ++at) {
      const auto devices =
          decode(testing::sealed_again(std::string(good).replace(at, 4, 4, filling)));
      if (!devices) {
        complaints += devices.error().message;
        continue;
      }
      Evidence merged(devices->at(0).type(), {}, {});
      merged.merge(devices->at(0));
      ASSERT_TRUE(decode(encode(merged))) << at;
    }
  }
  for (const char* cause : {"absurd count", "impossible measurement", "unprintable name"}) {
    EXPECT_THAT(complaints, HasSubstr(cause));
  }
}

TEST(ModelFile, ALaterVersionIsNotTakenForDamage) {
  const Error error = decode(testing::of_a_later_version(version_1())).error();
  EXPECT_EQ(error.status, COTENANT_VERSION);
  EXPECT_THAT(error.message, HasSubstr("version 99"));
}

}  // namespace
}  // namespace ct::knowledge
