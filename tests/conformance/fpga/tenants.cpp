// Tenants that compete for slots get right results, and nothing of each other's.
#include <mutex>
#include <thread>

#include "tests/conformance/fpga/harness.hpp"

namespace ct::conformance {
namespace {

// Some kernels are its own, and one is everybody's, as an operator's would be.
class Tenant {
 public:
  Tenant(Device& device, const Target& target, LoadedKernel& shared_snoop, std::uint64_t seed)
      : device_(device), shared_snoop_(shared_snoop), rng_(seed) {
    for (const char* name : {"snoop", "twice", "locate"})
      own_.push_back(must(device.load({name, must(target.code(name))})));
  }

  void run_a_job(std::vector<std::mutex>& leases) {
    const auto index = static_cast<SlotIndex>(rng_.below(leases.size()));
    // Hints come late and wrongly too: the slot may well be in the middle of a job.
    if (rng_.below(8) == 0) device_.prefetch(*own_[rng_.below(own_.size())], index, true);
    const std::lock_guard lease(leases[index]);
    const auto slot = must(device_.open(index));
    const std::uint64_t choice = rng_.below(4);
    if (choice == 0) return check_twice(*slot);
    if (choice == 1) return check_locate(*slot);
    // The second run of each pair meets what the first has left, with no load between them.
    LoadedKernel& snoop = choice == 2 ? shared_snoop_ : *own_[0];
    for (int run = 0; run < 2; ++run) EXPECT_EQ(snoop_once(device_, *slot, snoop, rng_), "");
  }

 private:
  void check_twice(Slot& slot) {
    Words words = random_words(1 + rng_.below(1100), rng_.next());
    const Buffer x(device_, words);
    const Buffer y(device_, Words(words.size()));
    must(drive(slot, make_work(*own_[1], {x.arg(), y.arg()}), 1));
    for (std::uint32_t& word : words) word *= 2;
    EXPECT_TRUE(y.read() == words);
  }

  void check_locate(Slot& slot) {
    const auto groups = static_cast<std::uint32_t>(1 + rng_.below(3));
    const Buffer places(device_, Words(4 * groups));
    must(drive(slot, make_work(*own_[2], {places.arg()}), 1));
    Words expected;
    for (std::uint32_t i = 0; i < groups; ++i) expected.insert(expected.end(), {i, 0, groups, 0});
    EXPECT_EQ(places.read(), expected);
  }

  Device& device_;
  LoadedKernel& shared_snoop_;
  Rng rng_;
  std::vector<std::unique_ptr<LoadedKernel>> own_;
};

}  // namespace

TEST_P(FpgaConformance, AThousandRandomLoadsGiveNoWrongResultAndNoLeftovers) {
  constexpr std::uint64_t kLoads = 1000;
  constexpr std::uint64_t kTenants = 8;
  reopen(6);
  LoadedKernel& shared_snoop = load("snoop");
  std::vector<std::mutex> leases(device().info().slots);
  const auto compete = [&](std::uint64_t seed) {
    try {
      Tenant tenant(device(), GetParam(), shared_snoop, seed);
      while (total(device(), "loads") < kLoads && !HasFailure()) {
        for (int job = 0; job < 4; ++job) tenant.run_a_job(leases);
      }
    } catch (const std::runtime_error& error) {
      ADD_FAILURE() << "tenant " << seed << ": " << error.what();
    }
  };
  std::vector<std::jthread> tenants;
  for (std::uint64_t seed = 1; seed <= kTenants; ++seed) tenants.emplace_back(compete, seed);
  tenants.clear();
  EXPECT_GE(total(device(), "loads"), kLoads);
  EXPECT_GT(total(device(), "skipped_loads"), kLoads / 4);
  EXPECT_EQ(total(device(), "resets"), 0U);
}

TEST_P(FpgaConformance, SixteenSlotsHoldSixteenDesignsAtOnce) {
  constexpr std::uint32_t kAll = 16;
  reopen(kAll);
  std::vector<LoadedKernel*> snoops(kAll);
  for (LoadedKernel*& snoop : snoops) snoop = &load("snoop");
  on_slots(kAll, [&](Slot& slot, SlotIndex index) {
    Rng rng(index);
    for (int job = 0; job < 3; ++job)
      EXPECT_EQ(snoop_once(device(), slot, *snoops[index], rng), "");
  });
  EXPECT_EQ(counters(device(), "loads"), std::vector<std::uint64_t>(kAll, 1));
}

TEST_P(FpgaConformance, AnArgumentBeyondItsBankIsRefusedBeforeAnyLoad) {
  LoadedKernel& blend = load("blend");
  const std::uint64_t too_much = 4 * (GetParam().can.bank_words + 1);
  const auto refusal = [&](std::uint64_t table_bytes, std::uint64_t slice_bytes) {
    const Arg slices = zeros(slice_bytes);
    const Work work = make_work(blend, {zeros(4), zeros(table_bytes), slices, slices, slices}, 1);
    const Error error = error_of(open(0)->bind(work));
    EXPECT_EQ(error.status, COTENANT_LIMIT);
    return error.message;
  };
  EXPECT_THAT(refusal(too_much, 4), testing::ContainsRegex("'table' has 16388 .* holds 16384"));
  EXPECT_THAT(refusal(4, too_much), testing::ContainsRegex("'x' .* more groups"));
  EXPECT_EQ(total(device(), "loads"), 0U);
}

}  // namespace ct::conformance
