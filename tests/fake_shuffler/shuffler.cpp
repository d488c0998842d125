#include "tests/fake_shuffler/shuffler.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

namespace ct::fake_shuffler {
namespace {

namespace control = fpga::control;

constexpr std::uint64_t kAccessCycles = 2;  // as quick as AXI4-Lite can be
constexpr std::uint64_t kWindowBytes = 1U << 20U;

struct Address {
  explicit Address(std::uint32_t offset)
      : id(offset >> 16U), code(offset >> 12U & 0xFU), index(offset >> 2U & 0x3FFU) {}

  std::uint32_t id;
  std::uint32_t code;
  std::uint32_t index;
};

}  // namespace

std::uint32_t FakeShuffler::read(std::uint32_t offset) {
  advance(kAccessCycles);
  const Address address(offset);
  if (address.id == 0) return read_own(offset);
  last_addressed_ = groups_of(address.id);
  if (last_addressed_.empty()) return 0;
  if (address.code != 0) return reduce(address.code);
  return vote(last_addressed_[0],
              [&](FakeSlot& slot) { return slot.read_register(address.index); });
}

void FakeShuffler::write(std::uint32_t offset, std::uint32_t value) {
  advance(kAccessCycles);
  const Address address(offset);
  if (address.id == 0) {
    if (offset < control::kSlotCount) own(offset) = value;
    if (offset == control::kBlockWords) after_reset_.reset();
    return;
  }
  const Groups groups = groups_of(address.id);
  if (address.code == 0 && !groups.empty()) {
    for_each(groups[0], [&](FakeSlot& slot) { slot.write_register(address.index, value); });
  } else if (address.code == 1) {
    for (const Group& group : groups) for_each(group, &FakeSlot::reset);
    after_reset_ = groups;
  } else if (address.code == 2) {
    if (last_addressed_ != groups) tripped_.insert("start of another kernel");
    for (const Group& group : last_addressed_) for_each(group, &FakeSlot::start);
  }
}

Result<void> FakeShuffler::send(std::uint32_t offset, std::span<const std::uint32_t> words) {
  auto next = words.begin();
  return transfer(offset, words.size(), [&](const Group& group, std::uint32_t word, bool last) {
    for_each(group, [&](FakeSlot& slot) {
      if (slot.is_running()) tripped_.insert("write during a run");
      slot.write_memory(word, *next);
    });
    ++next;
    if (last) for_each(group, &FakeSlot::start);
  });
}

Result<void> FakeShuffler::receive(std::uint32_t offset, std::span<std::uint32_t> words) {
  auto next = words.begin();
  return transfer(offset, words.size(), [&](const Group& group, std::uint32_t word, bool) {
    *next++ = vote(group, [&](FakeSlot& slot) {
      if (slot.is_running()) tripped_.insert("read during a run");
      return slot.read_memory(word);
    });
  });
}

Result<void> FakeShuffler::transfer(
    std::uint32_t offset, std::size_t count,
    const std::function<void(const Group&, std::uint32_t, bool)>& move) {
  if (offset + 4 * count > kWindowBytes) return fail(COTENANT_INVALID, "beyond the window");
  advance(count);
  if (unfinished_) tripped_.insert("unfinished transfer");
  if (after_reduction_) tripped_.insert("transfer after a reduction");
  if (after_reset_) tripped_.insert("transfer after a reset");
  for (std::size_t i = 0; i < count; ++i) {
    if (!unfinished_) {
      last_addressed_ = after_reduction_.value_or(after_reset_.value_or(groups_of(offset >> 16U)));
      unfinished_ = Transfer{last_addressed_, (offset & 0xFFFFU) / 4, own(control::kBlockWords)};
    }
    Transfer& moving = *unfinished_;
    if (moving.groups.empty() || moving.block == 0) {
      unfinished_.reset();
      return fail(COTENANT_TIMEOUT, "no slot takes the transfer");
    }
    const auto within = static_cast<std::uint32_t>(moving.moved % moving.block);
    move(moving.groups[moving.moved / moving.block], moving.first_word + within,
         within + 1 == moving.block);
    if (++moving.moved == moving.groups.size() * moving.block) unfinished_.reset();
  }
  return {};
}

void FakeShuffler::idle(std::uint64_t most) {
  for (SlotIndex index = 0; index < slots_.size(); ++index) {
    if (is_clocked(index)) most = std::min(most, slots_[index].cycles_to_change().value_or(most));
  }
  advance(most);
}

std::uint32_t FakeShuffler::nibble(std::uint32_t offset, SlotIndex slot) {
  return own(offset + slot / 8 * 4) >> (slot % 8 * 4) & 0xFU;
}

FakeShuffler::Groups FakeShuffler::groups_of(std::uint32_t id) {
  std::map<std::uint32_t, Group> by_rank;
  for (SlotIndex slot = 0; slot < slots_.size(); ++slot) {
    if (nibble(control::kIds, slot) != id) continue;
    const std::uint32_t tmr = nibble(control::kTmrGroups, slot);
    const std::uint32_t dmr = nibble(control::kDmrGroups, slot);
    by_rank[tmr != 0 ? tmr : dmr != 0 ? 16 + dmr : 32 + slot].push_back(slot);
  }
  Groups groups;
  for (auto& [rank, group] : by_rank) groups.push_back(std::move(group));
  return groups;
}

std::uint32_t FakeShuffler::read_own(std::uint32_t offset) {
  const auto count = static_cast<std::uint32_t>(slots_.size());
  if (offset < control::kSlotCount) return own(offset);
  if (offset == control::kReady) return ready_bits();
  if (offset == control::kSlotCount) {
    after_reduction_.reset();
    return count;
  }
  const std::uint32_t counter = (offset - control::cycles(0)) / 4;
  return counter < count ? slots_[counter].cycles() : std::exchange(errors_.at(counter - count), 0);
}

std::uint32_t FakeShuffler::reduce(std::uint32_t code) {
  after_reduction_ = last_addressed_;
  Words words;
  for (const Group& group : last_addressed_) {
    for (std::uint32_t word = 0; word < own(control::kBlockWords); ++word)
      words.push_back(vote(group, [&](FakeSlot& slot) { return slot.read_memory(word); }));
  }
  if (code == 1 || words.empty()) return std::accumulate(words.begin(), words.end(), 0U);
  return code == 2 ? std::ranges::max(words) : std::ranges::min(words);
}

std::uint32_t FakeShuffler::ready_bits() {
  std::uint32_t bits = 0;
  for (SlotIndex slot = 0; slot < slots_.size(); ++slot) {
    if (slots_[slot].ready()) bits |= 1U << slot;
  }
  return bits;
}

bool FakeShuffler::is_clocked(SlotIndex slot) { return (own(control::kClocks) >> slot & 1U) != 0; }

void FakeShuffler::for_each(const Group& group, const std::function<void(FakeSlot&)>& act) {
  for (const SlotIndex slot : group) {
    if (is_clocked(slot)) {
      act(slots_[slot]);
    } else {
      tripped_.insert("stopped clock");
    }
  }
}

std::uint32_t FakeShuffler::vote(const Group& group,
                                 const std::function<std::uint32_t(FakeSlot&)>& ask) {
  std::array<std::uint32_t, 3> words{};
  std::size_t voters = 0;
  for_each(group, [&](FakeSlot& slot) {
    if (voters < words.size()) words[voters++] = ask(slot);
  });
  if (voters <= 1) return words[0];
  const std::uint32_t result = voters == 3 && words[0] == words[1] ? words[0] : words[voters - 1];
  const bool settled = std::count(words.begin(), words.begin() + voters, result) > 1;
  for (std::size_t i = 0; i < voters; ++i)
    errors_[group[i]] += settled && words[i] == result ? 0 : 1;
  return result;
}

void FakeShuffler::advance(std::uint64_t cycles) {
  cycle_ += cycles;
  for (SlotIndex slot = 0; slot < slots_.size(); ++slot) {
    if (is_clocked(slot)) slots_[slot].advance(cycles);
  }
  const std::uint32_t ready = ready_bits();
  if (std::exchange(ready_seen_, ready) != ready) ++interrupts_;
}

}  // namespace ct::fake_shuffler
