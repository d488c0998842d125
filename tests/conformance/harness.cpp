#include "tests/conformance/harness.hpp"

#include <algorithm>
#include <latch>
#include <thread>

#include "core/rng.hpp"

namespace ct::conformance {

Words random_words(std::size_t count, std::uint64_t seed) {
  Rng rng(seed);
  Words words(count);
  for (std::uint32_t& word : words) word = static_cast<std::uint32_t>(rng.next());
  return words;
}

Work make_work(LoadedKernel& kernel, const std::vector<Arg>& args, std::uint64_t groups) {
  Work work{&kernel};
  std::vector<std::uint64_t> sizes;
  for (const Arg& arg : args) {
    work.args[sizes.size()] = {arg.memory, arg.offset};
    sizes.push_back(arg.bytes);
  }
  must(lay_out(kernel.declaration().signature, sizes, groups, work.layout));
  return work;
}

Result<std::vector<Completion>> drive(Slot& slot, const Work& work,
                                      std::atomic<std::uint64_t>& next,
                                      std::uint64_t chunk_groups) {
  CT_ASSIGN(const ChunkLimits limits, slot.bind(work));
  EXPECT_GE(limits.depth, 1U);
  EXPECT_GE(limits.efficient_groups, 1U);
  EXPECT_LE(limits.efficient_groups, limits.max_groups);
  const std::uint64_t step = std::min(chunk_groups, limits.max_groups);
  std::deque<GroupRange> outstanding;
  std::vector<Completion> completions;
  while (true) {
    while (outstanding.size() < limits.depth) {
      const std::uint64_t first = next.fetch_add(step);
      if (first >= work.layout.groups) break;
      outstanding.push_back({first, std::min(step, work.layout.groups - first)});
      CT_TRY(slot.start(outstanding.back()));
    }
    if (outstanding.empty()) return completions;
    CT_ASSIGN(const Completion completion, slot.reap());
    EXPECT_EQ(completion.groups, outstanding.front());
    outstanding.pop_front();
    completions.push_back(completion);
  }
}

Result<std::vector<Completion>> drive(Slot& slot, const Work& work, std::uint64_t chunk_groups) {
  std::atomic<std::uint64_t> next = 0;
  return drive(slot, work, next, chunk_groups);
}

void Conformance::SetUp() {
  if (GetParam().why_missing != nullptr) {
    if (const std::string why = GetParam().why_missing(); !why.empty()) GTEST_SKIP() << why;
  }
  reopen(kSlots);
}

void Conformance::reopen(std::uint32_t slots) {
  device_.reset();
  device_ = must(GetParam().open(slots == 0 ? 0 : std::max(slots, GetParam().can.fewest_slots)));
}

LoadedKernel& Conformance::load(const std::string& name) {
  return load_code({name, must(GetParam().code(name))});
}

LoadedKernel& Conformance::load_builtin(const std::string& name) {
  const auto stand_in = GetParam().can.builtin_code;
  return load_code({name, stand_in != nullptr ? must(stand_in(name)) : ""});
}

LoadedKernel& Conformance::load_code(const KernelImage& image) {
  return *kernels_.emplace_back(must(device_->load(image)));
}

Arg Conformance::zeros(std::uint64_t bytes, Residence residence) {
  const auto host = mappings_.emplace_back(must(os::Mapping::anonymous(bytes))).bytes();
  memories_.push_back(must(device_->attach(host, residence)));
  return {memories_.back().get(), host.data(), 0, bytes};
}

void Conformance::on_slots(std::uint32_t slots,
                           const std::function<void(Slot&, SlotIndex)>& body) const {
  // A GPU whose driver cannot split it has one slot, however many were asked for.
  slots = std::min(slots, device_->info().slots);
  std::latch opened(slots);
  std::vector<std::jthread> threads;
  threads.reserve(slots);
  for (SlotIndex index = 0; index < slots; ++index) {
    threads.emplace_back([&, index] {
      auto slot = device_->open(index);
      opened.arrive_and_wait();
      try {
        body(*must(std::move(slot)), index);
      } catch (const std::runtime_error& error) {
        ADD_FAILURE() << "slot " << index << ": " << error.what();
      }
    });
  }
}

void Conformance::run(const Work& work, std::uint32_t slots, std::uint64_t chunk_groups) const {
  std::atomic<std::uint64_t> next = 0;
  on_slots(slots, [&](Slot& slot, SlotIndex) {
    for (const Completion& completion : must(drive(slot, work, next, chunk_groups))) {
      EXPECT_EQ(completion.status, 0);
    }
  });
}

}  // namespace ct::conformance
