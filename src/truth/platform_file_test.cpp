#include <gmock/gmock.h>

#include <map>

#include "core/rng.hpp"
#include "truth/sources.hpp"

namespace ct::truth {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::DoubleEq;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Shares = std::vector<Share>;
using Overrides = std::vector<Override>;

Result<Platform> parse(std::string_view yaml, const Overrides& overrides = {}) {
  const FileReader read = [](const std::string& path) -> Result<std::string> {
    if (path != "obs.csv") return fail(COTENANT_INVALID, "no such file");
    return "mix,kernel,n_a,watts,group_ms\n0,a,2,50,3\n";
  };
  return parse_platform(yaml, read, overrides);
}

std::string refusal(std::string_view yaml, const Overrides& overrides = {}) {
  const Result<Platform> platform = parse(yaml, overrides);
  return platform ? "accepted" : platform.error().message;
}

std::vector<double> times(const Platform& platform, const Shares& mix) {
  std::vector<double> group_ms(mix.size());
  platform.behaviour->group_ms(mix, group_ms);
  return group_ms;
}

const std::string kBoard = R"(version: 1
name: mine
slots: 4
idle_watts: 10
reconfiguration: {ms_per_mb: 3, bitstream_mb: 2}
bus: {mb_per_s: 100, setup_ms: 0.1, contention: 0.5, transfer_watts: 1}
host: {group_ms: 0.1, contention_ms: 0.3}
kernels:
  a: {compute_ms: 1, bytes_in: 20000, bytes_out: 10000, watts: 2}
  b.v2:
    compute_ms: 2
    transfer_ms: 1
)";

TEST(PlatformFile, ModelsABoard) {
  const Platform platform = parse(kBoard).value();
  EXPECT_EQ(platform.name, "mine");
  EXPECT_EQ(platform.basis, "modelled");
  EXPECT_EQ(platform.overheads.load_ms, 6);
  EXPECT_THAT(times(platform, {{0, 1}}), ElementsAre(DoubleEq(1.5)));
  const Shares mix = {{0, 2}, {1, 1}};
  EXPECT_THAT(times(platform, mix), ElementsAre(DoubleEq(2.5), DoubleEq(3.8)));
  EXPECT_DOUBLE_EQ(platform.behaviour->watts(mix).value(), 10 + 2 * 2.4 / 2.5 + 1 / 3.8);
  EXPECT_EQ(platform.behaviour->watts({}), 10);
}

TEST(PlatformFile, NamesObservations) {
  const Platform platform = parse("observations: obs.csv\nidle_watts: 5\nnotes: mine\n").value();
  EXPECT_EQ(platform.slots, 2);
  EXPECT_EQ(platform.behaviour->watts({}), 5);
  EXPECT_THAT(platform.notes, ElementsAre("mine"));
  EXPECT_EQ(refusal("\nobservations: x.csv"), "line 2: observations 'x.csv': no such file");
}

TEST(PlatformFile, ReadsFilesAsPeopleSaveThem) {
  const std::string plain = "slots: 2\nkernels:\n  a:\n    compute_ms: 1.5\n";
  std::string utf16 = "\xff\xfe";
  for (const char letter : plain) utf16 += {letter, '\0'};
  for (const std::string& yaml : std::vector<std::string>{
           utf16, "\xef\xbb\xbf" + plain, "---\n" + plain + "...\n", plain + "\t\n\t# end\n",
           "Slots:\t2\r\nKERNELS:\r\n  a:\r\n    Compute-MS: 1,5\r\n",
           "slots: 2\rkernels:\r\xc2\xa0 a: {compute_ms: '1.5'}\r",
           R"({"slots": 2, "kernels": {"a": &same {"compute_ms": 15e-1}, "b": *same}})"}) {
    const Result<Platform> platform = parse(yaml);
    ASSERT_TRUE(platform) << yaml << platform.error().message;
    EXPECT_EQ(platform->slots, 2);
    EXPECT_THAT(times(*platform, {{0, 1}}), ElementsAre(1.5));
  }
}

TEST(PlatformFile, NamesEachMistakeWithItsLine) {
  const std::vector<std::pair<std::string, std::string>> mistakes = {
      {"    wats: 1", "line 13: unknown key 'wats'; did you mean 'watts'?"},
      {"overheads: {move_us: 1}", "line 13: unknown key 'move_us'; did you mean 'move_ms'?"},
      {"noise: 0.1", "line 13: unknown key 'noise'; it belongs under overheads"},
      {"colour: red", "line 13: unknown key 'colour'; the keys here are version"},
      {"SLOTS: 8", "line 13: 'SLOTS' was already given on line 3"},
      {"  A: {compute_ms: 1}", "line 13: 'A' was already given on line 9"},
      {"    watts: lots", "line 13: watts is 'lots'; write a number"},
      {"    watts: .nan", "line 13: watts is '.nan'"},
      {"    watts: [1]", "line 13: watts is a list"},
      {"    watts:", "line 13: watts is empty"},
      {"    watts: -1", "line 13: watts is '-1'; write a number from 0"},
      {"    watts: 1,234", "line 13: watts is '1,234'; write 1.234 or 1234"},
      {"    bytes_in: 1.5", "line 13: bytes_in is '1.5'; write a whole number"},
      {"    bytes_in: 5", "line 12: transfer_ms is '1'; give either"},
      {"  c: {compute_ms: 1,5}", "line 13: unknown key '5'; between braces a comma"},
      {"  c: {compute_ms:1}", "line 13: unknown key 'compute_ms:1'; put a space"},
      {"  c: {watts: 1}", "line 13: the kernel 'c' needs compute_ms"},
      {"  c: 3", "line 13: c is '3'; write lines of"},
      {"\tc: 3", "line 13: YAML cannot be indented with tabs"},
      {"overheads: {one_loader: maybe}", "line 13: one_loader is 'maybe'; write true or false"},
      {"observations: obs.csv", "line 8: kernels is for modelled platforms"},
      {"notes: &a [*a]", "line 13: an alias stands inside itself"},
      {"notes: a: b", "line 13: illegal map value; check"},
      {"---\nslots: 3", "line 14: more follows"},
  };
  for (const auto& [line, message] : mistakes) {
    EXPECT_THAT(refusal(kBoard + line + "\n"), HasSubstr(message));
  }
  EXPECT_THAT(refusal("version: 2\nnew: 1"), HasSubstr("line 1: version is '2'"));
  EXPECT_THAT(refusal(""), HasSubstr("neither kernels nor observations"));
  EXPECT_THAT(refusal("mix,kernel\n0,a"), HasSubstr("line 1: this is"));
  EXPECT_THAT(refusal("kernels: {a: {compute_ms: 1}}"), HasSubstr("needs its slots"));
  EXPECT_THAT(refusal("kernels: {a: {compute_ms: 1, watts: 1}}"), HasSubstr("idle_watts too"));
  EXPECT_THAT(refusal("kernels: {a: {compute_ms: 1, bytes_in: 1}}"), HasSubstr("mb_per_s"));
}

TEST(PlatformFile, RefusesWhatWouldNotFitInMemory) {
  std::string bomb = "k0: &k0 [x, x]\n";
  for (int i = 1; i < 40; ++i) bomb += fmt::format("k{0}: &k{0} [*k{1}, *k{1}]\n", i, i - 1);
  EXPECT_THAT(refusal(bomb), HasSubstr("once aliases are expanded"));
  EXPECT_THAT(refusal(std::string(10'000, '[')), HasSubstr("nested too deeply"));
  EXPECT_THAT(refusal(std::string(kMaxYamlBytes + 1, '#')), HasSubstr("at most 256 KiB"));
}

TEST(PlatformFile, OverridesAreCheckedLikeTheFile) {
  const Platform platform =
      parse(kBoard, {{"Slots", "9"}, {"kernels.b.v2.compute_ms", "7"}, {"overheads.load_ms", "0"}})
          .value();
  EXPECT_EQ(platform.slots, 9);
  EXPECT_EQ(platform.overheads.load_ms, 0);
  EXPECT_THAT(times(platform, {{1, 1}}), ElementsAre(DoubleEq(8.1)));
  EXPECT_EQ(refusal(kBoard, {{"bus.contension", "1"}}),
            "setting bus.contension: unknown key 'contension'; did you mean 'contention'?");
  EXPECT_THAT(refusal(kBoard, {{"kernels.aa.compute_ms", "1"}}), HasSubstr("unknown kernel 'aa'"));
  EXPECT_THAT(refusal(kBoard, {{"slots", "0"}}), HasSubstr("setting slots: slots is '0'"));
  EXPECT_THAT(refusal(kBoard, {{"slots.x", "1"}}), HasSubstr("slots has no keys"));
  EXPECT_THAT(refusal(kBoard, {{"", "1"}}), HasSubstr("write a path"));
}

TEST(PlatformFile, OverridesOverheadsAlone) {
  Overheads overheads{.move_ms = 2};
  EXPECT_TRUE(apply_override(overheads, {"overheads.noise", "0,1"}));
  EXPECT_EQ(overheads.noise, 0.1);
  EXPECT_EQ(overheads.move_ms, 2);
  const auto message = [&](const Override& change) {
    const Result<void> applied = apply_override(overheads, change);
    return applied ? "accepted" : applied.error().message;
  };
  EXPECT_THAT(message({"overheads.noise", "2"}), HasSubstr("from 0 to 1"));
  EXPECT_THAT(message({"overheads.nose", "1"}), HasSubstr("did you mean 'noise'?"));
  EXPECT_THAT(message({"bus.contention", "1"}), HasSubstr("only overheads.*"));
}

TEST(Presets, AreFoundByTheirAliases) {
  for (const std::string_view name : preset_names()) {
    const Platform platform = preset_platform(name).value();
    EXPECT_EQ(platform.name, name);
    EXPECT_EQ(platform.kernels.size(), name == "h100" ? 11 : 12);
    EXPECT_THAT(platform.basis, HasSubstr(name == "h100" ? "measured" : "modelled"));
    EXPECT_THAT(platform.notes, Contains(HasSubstr(name == "h100" ? "measured" : "assumed")));
  }
  EXPECT_EQ(preset_platform("PYNQ").value().slots, 4);
  EXPECT_EQ(preset_platform("Alveo U250").value().slots, 16);
  EXPECT_THAT(preset_yaml("zcu104").error().message, HasSubstr("did you mean 'zcu102'?"));
  EXPECT_FALSE(preset_yaml("./pynq"));
}

TEST(Presets, TheZcu102SlowsKernelsAsPublished) {
  const Platform board = preset_platform("zcu102").value();
  std::vector<double> sums(board.kernels.size());
  std::vector<double> counts(board.kernels.size());
  Rng rng(1);
  for (int trial = 0; trial < 3000; ++trial) {
    std::map<std::uint32_t, std::uint32_t> held;
    for (std::uint32_t free = 8, taken = 0; free > 0; free -= taken) {
      taken = 1 + rng.below(free);
      held[rng.below(sums.size())] += taken;
    }
    Shares mix;
    for (const auto& [kernel, slots] : held) mix.push_back({kernel, slots});
    for (std::size_t i = 0; i < mix.size(); ++i) {
      sums[mix[i].kernel] += times(board, mix)[i] / times(board, {{mix[i].kernel, 1}})[0];
      ++counts[mix[i].kernel];
    }
    ASSERT_NEAR(board.behaviour->watts(mix).value(), 23, 0.2);
  }
  double mean = 0;
  for (std::size_t k = 0; k < sums.size(); ++k) mean += (sums[k] /= counts[k]) / 12;
  EXPECT_NEAR(mean, 3, 0.2);
  EXPECT_EQ(board.kernels[0], "aes");
  EXPECT_THAT(sums[0], AllOf(::testing::DoubleNear(5, 0.3), std::ranges::max(sums)));
}

}  // namespace
}  // namespace ct::truth
