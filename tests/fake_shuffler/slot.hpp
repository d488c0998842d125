// A slot of the fake shuffler, with a kernel in C++ and the worst timing that the contract allows.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "core/rng.hpp"
#include "fpga/design.hpp"

namespace ct::fake_shuffler {

using Words = std::vector<std::uint32_t>;

// What a kernel sees.
struct Ports {
  std::span<std::uint32_t> memory;
  std::uint32_t bank_words;
  std::span<std::uint32_t> registers;
  std::uint32_t values;

  std::span<std::uint32_t> bank(std::uint32_t index) const {
    return memory.subspan(index * bank_words, bank_words);
  }
};

// Does one run, and returns how many cycles it takes.
using Kernel = std::function<std::uint64_t(const Ports&)>;

// For how long after a start `ready` still tells of the run before.
inline constexpr std::uint64_t kStaleCycles = 12;

// It has the placeholder until it is configured.
class FakeSlot {
 public:
  void configure(const fpga::Design& design, Kernel kernel, Rng& rng);

  std::uint32_t read_memory(std::uint32_t word);
  void write_memory(std::uint32_t word, std::uint32_t value);
  std::uint32_t read_register(std::uint32_t index) const;
  void write_register(std::uint32_t index, std::uint32_t value);

  void start();
  void reset();
  void advance(std::uint64_t cycles);

  bool ready() const { return !kernel_ || ready_; }
  bool is_running() const { return run_.has_value(); }
  std::uint32_t cycles() const { return cycles_; }
  std::uint64_t starts() const { return starts_; }

  // Until `ready` next changes.
  std::optional<std::uint64_t> cycles_to_change() const;

  // These spare a run that is reset at once, as one that only served to write the banks is.
  void upset(std::uint32_t word, std::uint32_t bits) { upset_ = Upset{word, bits}; }
  void hang() { hangs_ = true; }

 private:
  // Its results appear only at its end.
  struct Run {
    Words memory;
    Words registers;
    std::uint64_t length;
    std::uint64_t elapsed = 0;
  };

  struct Upset {
    std::uint32_t word;
    std::uint32_t bits;
    bool is_due = false;  // a run has ended since, and no reset has followed
  };

  void finish();

  Kernel kernel_;
  std::uint32_t bank_words_ = 0;
  bool has_hold_ = false;
  Words memory_;
  Words registers_;
  std::uint32_t values_ = 0;
  bool held_ = false;
  bool ready_ = false;
  std::uint32_t cycles_ = 0;
  std::uint64_t starts_ = 0;
  std::optional<Run> run_;
  std::optional<Upset> upset_;
  bool hangs_ = false;
};

}  // namespace ct::fake_shuffler
