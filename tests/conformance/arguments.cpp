// Arguments reach the kernel, and results come back, whatever their kind, size and place.
#include <numeric>

#include "tests/conformance/harness.hpp"

namespace ct::conformance {
namespace {

using testing::Each;

constexpr std::size_t kCapacity = 1000;  // of `twice` and `idle`
constexpr std::size_t kWord = sizeof(std::uint32_t);

Words doubled(Words words) {
  for (std::uint32_t& word : words) word *= 2;
  return words;
}

// The inputs of `blend`.
struct Blend {
  Blend(std::size_t table_words, std::size_t words, std::uint64_t seed)
      : scale(random_words(1, seed)),
        table(random_words(table_words, seed + 1)),
        x(random_words(words, seed + 2)),
        sum(random_words(words, seed + 3)) {}

  Words sum_after(std::uint32_t runs) const {
    Words after = sum;
    for (std::size_t i = 0; i < x.size(); ++i) {
      after[i] += runs * scale[0] * table[x[i] % table.size()];
    }
    return after;
  }

  Words scale, table, x, sum;
};

}  // namespace

TEST_P(Conformance, RaggedSizesWorkOnAnyNumberOfSlots) {
  LoadedKernel& twice = load("twice");
  for (std::uint32_t slots = 1; slots <= kSlots; ++slots) {
    for (const std::size_t size :
         {std::size_t{1}, kCapacity - 1, kCapacity, kCapacity + 1, 3 * kCapacity + 1}) {
      SCOPED_TRACE(fmt::format("{} elements on {} slots", size, slots));
      const Words x = random_words(size, size + slots);
      const Arg padded = holding(Words(size + kCapacity, 7));
      const Arg y = padded.slice(0, size * kWord);
      run(make_work(twice, {holding(x), y}), slots, slots == 1 ? kMaxGroups : 1);
      EXPECT_EQ(y.read<std::uint32_t>(), doubled(x));
      EXPECT_THAT(padded.slice(y.bytes, kCapacity * kWord).read<std::uint32_t>(), Each(7U));
    }
  }
}

// The sizes lie on both sides of where a GPU changes how it carries an argument.
TEST_P(Conformance, EveryKindOfArgumentWorksAtEverySize) {
  LoadedKernel& kernel = load("blend");
  constexpr std::uint64_t kGroups = 11;
  const auto at_most = [](std::size_t words) { return std::min(words, GetParam().can.bank_words); };
  for (const std::size_t table_words : {at_most(3), at_most(50'000)}) {
    for (const std::size_t slice_words :
         {at_most(1), at_most(2048), at_most(2049), at_most(30'000)}) {
      SCOPED_TRACE(fmt::format("a table of {}, slices of {}", table_words, slice_words));
      const Blend blend(table_words, kGroups * slice_words, table_words + slice_words);
      const Arg x = holding(blend.x);
      const Arg sum = holding(blend.sum);
      const Arg before = zeros(sum.bytes);
      run(make_work(kernel, {holding(blend.scale), holding(blend.table), x, sum, before}, kGroups),
          2, 2);
      EXPECT_TRUE(sum.read<std::uint32_t>() == blend.sum_after(1));
      EXPECT_TRUE(before.read<std::uint32_t>() == blend.sum);
      EXPECT_TRUE(x.read<std::uint32_t>() == blend.x);
    }
  }
}

TEST_P(Conformance, ArgumentsMayBeOddPartsOfOneBuffer) {
  LoadedKernel& increment = load("increment");
  for (const std::size_t size : {23, 40'001}) {
    std::vector<std::uint8_t> expected(2 * size + 9);
    std::iota(expected.begin(), expected.end(), 0);
    const Arg whole = holding(expected);
    run(make_work(increment, {whole.slice(1, size), whole.slice(size + 4, size)}), 2, size / 14);
    for (std::size_t i = 0; i < size; ++i) expected[size + 4 + i] = expected[1 + i] + 1;
    EXPECT_TRUE(whole.read<std::uint8_t>() == expected) << size;
  }
}

TEST_P(Conformance, ResidentBuffersKeepTheirContentsBetweenJobs) {
  const Blend blend(100, 9000, 1);
  const Arg padded = zeros((blend.sum.size() + 1) * kWord, Residence::device);
  const Arg sum = padded.slice(kWord, blend.sum.size() * kWord);
  std::memcpy(sum.host, blend.sum.data(), sum.bytes);
  must(sum.memory->upload());
  const Arg before = zeros(sum.bytes);
  const Work work = make_work(load("blend"),
                              {holding(blend.scale), holding(blend.table, Residence::device),
                               holding(blend.x, Residence::device), sum, before},
                              9);
  run(work, kSlots, 2);
  run(work, 1);
  must(sum.memory->download());
  EXPECT_EQ(before.read<std::uint32_t>(), blend.sum_after(1));
  EXPECT_EQ(sum.read<std::uint32_t>(), blend.sum_after(2));
  EXPECT_EQ(padded.read<std::uint32_t>()[0], 0U);
}

TEST_P(Conformance, AResidentBufferStartsAsTheHosts) {
  const Words x = random_words(kCapacity, 1);
  const os::Mapping host = must(os::Mapping::anonymous(x.size() * kWord));
  std::memcpy(host.bytes().data(), x.data(), host.bytes().size());
  const auto memory = must(device().attach(host.bytes(), Residence::device));
  const Arg y = zeros(x.size() * kWord);
  run(make_work(load("twice"), {{memory.get(), host.bytes().data(), 0, y.bytes}, y}));
  EXPECT_EQ(y.read<std::uint32_t>(), doubled(x));
}

TEST_P(Conformance, JobsTakingTurnsOnASlotKeepTheirOwnConstants) {
  LoadedKernel& kernel = load("blend");
  const std::size_t large_table = std::min<std::size_t>(9000, GetParam().can.bank_words);
  const std::array blends{Blend(5, 600, 10), Blend(large_table, 600, 20)};
  std::vector<Arg> sums;
  std::vector<Work> works;
  for (const Blend& blend : blends) {
    sums.push_back(holding(blend.sum));
    works.push_back(make_work(kernel,
                              {holding(blend.scale), holding(blend.table), holding(blend.x),
                               sums.back(), zeros(sums.back().bytes)},
                              6));
  }
  on_slots(1, [&](Slot& slot, SlotIndex) {
    must(slot.bind(works[1]));  // a lease may end before its first chunk
    for (const int turn : {0, 1, 0, 1}) must(drive(slot, works[turn], 2));
  });
  EXPECT_EQ(sums[0].read<std::uint32_t>(), blends[0].sum_after(2));
  EXPECT_EQ(sums[1].read<std::uint32_t>(), blends[1].sum_after(2));
}

TEST_P(Conformance, AJobSeesNothingOfTheSlotsEarlierJobs) {
  LoadedKernel& twice = load("twice");
  LoadedKernel& idle = load("idle");
  for (const std::size_t size : {kCapacity, 100 * kCapacity}) {
    const Work secret =
        make_work(twice, {holding(Words(2 * size, 0x5ec2e7)), zeros(2 * size * kWord)});
    const Arg found = zeros(2 * size * kWord);
    const Work search = make_work(idle, {found});
    on_slots(1, [&](Slot& slot, SlotIndex) {
      must(drive(slot, secret, size / kCapacity));
      must(drive(slot, search, size / kCapacity));
    });
    EXPECT_TRUE(found.read<std::uint32_t>() == Words(2 * size)) << size;
  }
}

}  // namespace ct::conformance
