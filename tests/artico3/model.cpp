#include "tests/artico3/model.hpp"

#include <artico3.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <vector>

#include "core/rng.hpp"

namespace ct::test {
namespace {

using Words = std::vector<a3data_t>;

constexpr const char* kName = "mixer";
constexpr std::size_t kBytes = 130;
constexpr std::size_t kBanks = 5;
constexpr std::size_t kBankWords = 7;
constexpr std::uint16_t kRegisters = 3;
constexpr std::uint8_t kSlots = 16;

struct Accelerator {
  std::array<std::array<a3data_t, kBankWords>, kBanks> banks{};
  std::array<a3data_t, kRegisters + 1> registers{};  // the last is not there, and stays 0
  a3data_t values = 0;
  a3data_t runs = 0;

  void run(bool counts_runs) {
    for (std::size_t i = 0; i < kBankWords; ++i) {
      const a3data_t mixed = 3 * banks[0][i] + 5 * banks[1][i] + 7 * banks[2][i] +
                             11 * banks[3][i] + registers[0] + values;
      banks[2][i] = mixed;
      banks[3][i] = ~mixed;
      banks[4][i] += mixed + runs;
      registers[1] += mixed;
    }
    runs += counts_runs ? 1 : 0;
  }
};

struct Slot {
  Accelerator state;
  int tmr = 0;
  int dmr = 0;
  a3data_t errors = 0;
};

struct Port {
  a3pdir_t direction;
  a3data_t* real;
  Words expected;
};

using Group = std::vector<Slot*>;

template <typename Read>
a3data_t voted(const Group& group, const Read& read) {
  Words words;
  for (std::size_t i = 0; i < group.size() && i < 3; ++i) words.push_back(read(group[i]->state));
  std::optional<a3data_t> majority;
  for (const a3data_t word : words) {
    if (2 * std::ranges::count(words, word) > std::ssize(words)) majority = word;
  }
  for (std::size_t i = 0; i < words.size(); ++i) group[i]->errors += words[i] != majority ? 1 : 0;
  return majority.value_or(words.back());
}

class Comparison {
 public:
  explicit Comparison(const ModelTrial& trial) : on_fpga_(trial.on_fpga), rng_(trial.seed) {}

  void step() {
    const std::uint64_t choice = rng_.below(20);
    if (choice < 3) return load();
    if (choice < 5) return unload();
    if (choice < 8) return change_port();
    if (choice < 10) return write_register();
    if (choice < 13) return read_register();
    if (choice < 14) return reset();
    execute();
  }

  int executions = 0;

 private:
  std::vector<Group> groups() {
    std::map<std::array<int, 2>, Group> ranked;
    for (auto& [index, slot] : slots_) {
      using Rank = std::array<int, 2>;
      ranked[slot.tmr != 0   ? Rank{0, slot.tmr}
             : slot.dmr != 0 ? Rank{1, slot.dmr}
                             : Rank{2, index}]
          .push_back(&slot);
    }
    std::vector<Group> all;
    for (const auto& [rank, group] : ranked) all.push_back(group);
    return all;
  }

  std::vector<Port*> ports(std::initializer_list<a3pdir_t> directions) {
    std::vector<Port*> found;
    for (const a3pdir_t direction : directions) {
      for (auto& [name, port] : ports_) {
        if (port.direction == direction) found.push_back(&port);
      }
    }
    return found;
  }

  void load() {
    const auto index = static_cast<std::uint8_t>(rng_.below(kSlots));
    const bool force = rng_.below(3) == 0;
    const std::uint64_t kind = rng_.below(4);
    const int group = rng_.below(2) == 0 ? 2 : 15;
    if (force) slots_.erase(index);
    Slot& slot = slots_[index];
    slot.tmr = kind == 0 ? group : 0;
    slot.dmr = kind == 1 ? group : 0;
    owes_constants_ = true;
    ASSERT_EQ(artico3_load(kName, index, slot.tmr, slot.dmr, force), 0);
  }

  void unload() {
    const auto index = static_cast<std::uint8_t>(rng_.below(kSlots));
    if (slots_.contains(index)) {
      EXPECT_EQ(artico3_hw_get_pmc_errors(index), slots_[index].errors);
    }
    slots_.erase(index);
    ASSERT_EQ(artico3_unload(index), 0);
  }

  void change_port() {
    const char* name = std::array{"a", "NL", "port2", "port10", "z", "_", "b"}[rng_.below(7)];
    if (ports_.erase(name) > 0) {
      ASSERT_EQ(artico3_free(kName, name), 0);
      return;
    }
    const auto direction = static_cast<a3pdir_t>(rng_.below(4));
    const std::size_t bytes = rng_.below(4 * kBankWords * (direction == A3_P_C ? 1 : 30) + 4);
    auto* real = static_cast<a3data_t*>(artico3_alloc(bytes, kName, name, direction));
    ASSERT_EQ(real == nullptr, ports_.size() == kBanks);
    if (real != nullptr) ports_[name] = {direction, real, Words(bytes / 4)};
    if (real != nullptr && direction == A3_P_C) owes_constants_ = true;
  }

  void write_register() {
    const auto index = static_cast<std::uint16_t>(rng_.below(kRegisters + 1));
    Words words;
    for (const Group& group : groups()) {
      words.push_back(rng_.next());
      for (Slot* slot : group) slot->state.registers[index] = index < kRegisters ? words.back() : 0;
    }
    words.push_back(0);
    ASSERT_EQ(artico3_kernel_wcfg(kName, index, words.data()), slots_.empty() ? -ENODEV : 0);
  }

  void read_register() {
    const auto index = static_cast<std::uint16_t>(rng_.below(kRegisters + 1));
    Words expected;
    for (const Group& group : groups())
      expected.push_back(voted(group, [&](Accelerator& each) { return each.registers[index]; }));
    expected.push_back(77);  // beyond the last accelerator's
    Words real(expected.size(), 77);
    ASSERT_EQ(artico3_kernel_rcfg(kName, index, real.data()), slots_.empty() ? -ENODEV : 0);
    EXPECT_EQ(real, expected);
  }

  void reset() {
    for (auto& [index, slot] : slots_) slot.state = {slot.state.banks, {}, 0, slot.state.runs};
    ASSERT_EQ(artico3_kernel_reset(kName), 0);
  }

  void send(Accelerator& to, std::size_t round, std::size_t rounds) {
    std::size_t bank = 0;
    for (const Port* port : ports({A3_P_C, A3_P_I, A3_P_IO})) {
      auto& words = to.banks[bank++];
      const bool is_constant = port->direction == A3_P_C;
      if (is_constant && !owes_constants_) continue;
      const std::size_t slice = port->expected.size() / (is_constant ? 1 : rounds);
      words = {};
      if (is_constant || round < rounds)
        std::copy_n(port->expected.begin() + (is_constant ? 0 : round * slice), slice, &words[0]);
      to.values += kBankWords;
    }
  }

  void receive(const Group& from, std::size_t round, std::size_t rounds) {
    const std::vector<Port*> read = ports({A3_P_IO, A3_P_O});
    std::size_t bank = kBanks - read.size();
    for (Port* port : read) {
      const std::size_t slice = port->expected.size() / rounds;
      for (std::size_t i = 0; i < kBankWords; ++i) {
        const a3data_t word = voted(from, [&](Accelerator& each) { return each.banks[bank][i]; });
        if (round < rounds && i < slice) port->expected[round * slice + i] = word;
      }
      for (Slot* slot : from) slot->state.values = 0;
      ++bank;
    }
  }

  void run_rounds(std::size_t rounds) {
    const std::vector<Group> all = groups();
    for (std::size_t round = 0; round < rounds; owes_constants_ = false) {
      for (const Group& group : all) {
        for (Slot* slot : std::vector(group.rbegin(), group.rend())) {
          if (on_fpga_) slot->state = group[0]->state;
          send(slot->state, round, rounds);
          slot->state.run(!on_fpga_);
        }
        receive(group, round++, rounds);
      }
    }
  }

  void execute() {
    const std::size_t rounds = 20 + rng_.below(on_fpga_ ? 15 : 100);
    bool is_valid = !ports({A3_P_C, A3_P_I, A3_P_IO}).empty();
    for (auto& [name, port] : ports_) {
      for (std::size_t i = 0; i < port.expected.size(); ++i)
        port.real[i] = port.expected[i] = rng_.next();
      is_valid = is_valid && port.expected.size() / rounds <= kBankWords;
    }
    const int outcome = slots_.empty() ? -ENODEV : is_valid ? 0 : -EINVAL;
    ASSERT_EQ(artico3_kernel_execute(kName, 3 * rounds, 3), outcome);
    if (outcome != 0) return;
    run_rounds(rounds);
    ASSERT_EQ(artico3_kernel_wait(kName), 0);
    for (const auto& [name, port] : ports_)
      EXPECT_EQ(Words(port.real, port.real + port.expected.size()), port.expected) << name;
    ++executions;
  }

  bool on_fpga_;
  Rng rng_;
  std::map<std::uint8_t, Slot> slots_;
  std::map<std::string, Port> ports_;
  bool owes_constants_ = true;
};

}  // namespace

void compare_with_model(const ModelTrial& trial) {
  ASSERT_EQ(artico3_kernel_create(kName, kBytes, kBanks, kRegisters), 0);
  Comparison comparison(trial);
  for (int step = 0; step < trial.steps; ++step) {
    comparison.step();
    ASSERT_FALSE(testing::Test::HasFailure()) << "seed " << trial.seed << ", step " << step;
  }
  EXPECT_GT(comparison.executions, trial.steps / 20) << "seed " << trial.seed;
  ASSERT_EQ(artico3_kernel_release(kName), 0);
}

}  // namespace ct::test
