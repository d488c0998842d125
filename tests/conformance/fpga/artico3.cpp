// ARTICo³ calls find their slot as they left it, whoever has had it in between.
#include "fpga/artico3_call.h"
#include "fpga/design.hpp"
#include "tests/conformance/fpga/harness.hpp"

namespace ct::conformance {
namespace {

constexpr std::uint32_t kBank = 8;  // of `accumulate`, which has three: k, x and y
constexpr std::size_t kStateWords = 4 + 2 + 3 * kBank;

fpga::Design as_artico3(const std::string& image) {
  fpga::Design design = must(fpga::parse_image(image));
  design.convention = fpga::Convention::artico3;
  design.parameters = COTENANT_A3_PARAMETERS;
  return design;
}

// A program that uses `accumulate`.
struct Application {
  Device& device;
  LoadedKernel& kernel;
  Words state = Words(kStateWords);
  std::vector<SlotIndex> followers;

  Result<Words> call(SlotIndex slot, const cotenant_a3_plan& plan, const Words& sent,
                     std::size_t received_words) {
    Words plan_words(8);
    std::memcpy(plan_words.data(), &plan, sizeof plan);
    const Buffer planned(device, plan_words);
    const Buffer input(device, sent);
    const Buffer output(device, Words(received_words));
    const Buffer kept(device, state);
    Work work = make_work(kernel, {planned.arg(), input.arg(), output.arg(), kept.arg()}, 1);
    work.followers = followers;
    const auto done = drive(*must(device.open(slot)), work);
    state = kept.read();
    CT_TRY(done);
    return output.read();
  }

  // Sends the constant too, then one round for each of `xs`. Returns each round's first result.
  Words begin(SlotIndex slot, std::uint32_t k, const Words& xs) {
    Words sent(kBank, k);
    for (const std::uint32_t x : xs) sent.insert(sent.end(), kBank, x);
    const auto rounds = static_cast<std::uint32_t>(xs.size());
    const Words all =
        must(call(slot, {rounds, 0, 2 * kBank, kBank, kBank, kBank}, sent, rounds * kBank));
    Words firsts;
    for (std::uint32_t round = 0; round < rounds; ++round) firsts.push_back(all[round * kBank]);
    return firsts;
  }

  std::uint32_t add(SlotIndex slot, std::uint32_t x, std::uint32_t flags = 0) {
    return must(call(slot, {1, kBank, kBank, 0, 0, kBank, flags}, Words(kBank, x), kBank)).back();
  }

  std::uint32_t cycles() const { return state[2]; }
  std::uint32_t& runs() { return state[4]; }
  std::uint32_t values_seen() const { return state[5]; }
};

class Artico3Design {
 public:
  explicit Artico3Design(const Target& target)
      : design_(as_artico3(must(target.code("accumulate")))) {}

  KernelImage image() const { return {design_.name, fpga::to_image(design_)}; }
  bool has_hold() const { return design_.has_hold; }

 private:
  fpga::Design design_;
};

}  // namespace

TEST_P(FpgaConformance, Artico3BanksAndRegistersLastAcrossRoundsCallsAndSlots) {
  LoadedKernel& kernel = load_code(Artico3Design(GetParam()).image());
  Application mine{device(), kernel};
  Application theirs{device(), kernel};
  mine.runs() = 100;
  EXPECT_EQ(mine.begin(0, 3, {1}), Words{3});
  EXPECT_EQ(mine.values_seen(), 2 * kBank);
  EXPECT_GT(mine.cycles(), 0U);
  EXPECT_EQ(mine.add(0, 10), 33U);
  EXPECT_EQ(theirs.begin(0, 5, {1, 2, 3}), (Words{5, 15, 30}));
  EXPECT_EQ(theirs.values_seen(), kBank);
  EXPECT_EQ(mine.add(0, 100), 333U);
  EXPECT_EQ(mine.values_seen(), kBank);
  EXPECT_EQ(mine.add(1, 1000), 3333U);
  EXPECT_EQ(mine.add(0, 10'000), 33'333U);  // where an older state of its own still lies
  EXPECT_EQ(mine.runs(), 105U);
  EXPECT_EQ(theirs.runs(), 3U);
  EXPECT_EQ(total(device(), "loads"), 2U);
}

TEST_P(FpgaConformance, Artico3BanksAreSentOnlyIfTheSlotLacksTheStamp) {
  Application program{device(), load_code(Artico3Design(GetParam()).image())};
  program.begin(0, 1, {1});
  program.state.back() = 50;
  EXPECT_EQ(program.add(0, 1), 2U);
  program.state.back() = 50;
  program.state[0] = program.state[1] = 0;
  EXPECT_EQ(program.add(0, 1), 51U);
}

TEST_P(FpgaConformance, Artico3ResetZeroesRegistersAndKeepsBanks) {
  Application program{device(), load_code(Artico3Design(GetParam()).image())};
  program.begin(0, 2, {1, 1});
  EXPECT_EQ(program.add(0, 1, COTENANT_A3_RESET), 6U);
  EXPECT_EQ(program.runs(), 1U);
  must(program.call(1, {.flags = COTENANT_A3_RESET}, {0}, 1));
  EXPECT_EQ(program.runs(), 0U);
  EXPECT_EQ(program.add(1, 1), 8U);
}

TEST_P(FpgaConformance, Artico3StartsByCommandAndCountsValuesUntilARead) {
  const Artico3Design design(GetParam());
  Application program{device(), load_code(design.image())};
  program.begin(0, 2, {1});
  EXPECT_EQ(must(program.call(0, {.rounds = 2, .received_words = 1}, {0}, 2)), (Words{4, 6}));
  EXPECT_EQ(program.values_seen(), 0U);
  for (const SlotIndex slot : {0, 1})
    must(program.call(slot, {2, kBank, kBank, kBank, kBank}, Words(2 * kBank), 1));
  EXPECT_EQ(program.values_seen(), design.has_hold() ? 4 * kBank : 2 * kBank);
}

TEST_P(FpgaConformance, Artico3StateIsVotedAndSurvivesAHang) {
  Application program{device(), load_code(Artico3Design(GetParam()).image())};
  program.followers = {1, 2};
  program.begin(0, 2, {1});
  ask("fault upset 1 7 0xf0");  // in the constant
  EXPECT_EQ(program.add(0, 1), 4U);
  EXPECT_EQ(program.add(0, 1), 6U);
  EXPECT_EQ(count("mismatches", 1), 1U);

  const Words before = program.state;
  ask("fault hang 0");
  EXPECT_EQ(error_of(program.call(0, {1, kBank, kBank}, Words(kBank, 9), 1)).status,
            COTENANT_TIMEOUT);
  EXPECT_EQ(program.state, before);
  EXPECT_EQ(program.add(0, 1), 8U);
}

TEST_P(FpgaConformance, Artico3PlansAreCheckedAgainstArgumentsAndDesign) {
  Application program{device(), load_code(Artico3Design(GetParam()).image())};
  const auto refusal = [&](const cotenant_a3_plan& plan) {
    return error_of(program.call(0, plan, Words(kBank), kBank)).message;
  };
  using testing::HasSubstr;
  EXPECT_THAT(refusal({1, 2 * kBank + 1, kBank}), HasSubstr("the design has 24"));
  EXPECT_THAT(refusal({2, 0, 1, UINT32_MAX, 2}), HasSubstr("the design has 24"));
  EXPECT_THAT(refusal({1, 0, 0, 0, 0, 25}), HasSubstr("the design has 24"));
  EXPECT_THAT(refusal({2, 0, kBank, 0, 1}), HasSubstr("'sent'"));
  EXPECT_THAT(refusal({1U << 29U, 0, 0, 0, 0, kBank}), HasSubstr("'received'"));
  EXPECT_THAT(refusal({UINT32_MAX}), HasSubstr("at most 1048576 rounds"));
  EXPECT_THAT(refusal({.flags = 2}), HasSubstr("flags"));
  program.state.pop_back();
  EXPECT_THAT(refusal({}), HasSubstr("'state'"));
  EXPECT_EQ(total(device(), "loads"), 0U);
}

}  // namespace ct::conformance
