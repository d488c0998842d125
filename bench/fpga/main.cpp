// How many cycles a second the simulated shell runs while its slots compute.

#include "bench/options.hpp"
#include "bench/support.hpp"
#include "core/rng.hpp"
#include "fpga/contract.hpp"
#include "fpga/sim/simulation.hpp"
#include "fpga/verilog/builtin.hpp"
#include "os/clock.hpp"

namespace ct::bench {
namespace {

using namespace fpga;
using Words = std::vector<std::uint32_t>;

constexpr std::string_view kUsage =
    R"(usage: bench_fpga [--slots 4,8,16] [--rounds 7] [--batches 20]

Every slot of a simulated shell multiplies matrices. A batch sends each slot its inputs, waits for
them all, reads the products and checks them; a round is so many batches. `Busy` is the share of the
slots' cycles in which they computed. Cells are the rounds' median, lowest and highest.
)";

constexpr std::uint32_t kSide = 32;
constexpr std::uint32_t kMatrixWords = kSide * kSide;

// Each slot's two factors lie one after the other.
Words products_of(const Words& factors) {
  Words products(factors.size() / 2);
  for (std::size_t at = 0; at < products.size(); ++at) {
    const std::uint32_t* a = &factors[at / kMatrixWords * 2 * kMatrixWords];
    const std::uint32_t* b = a + kMatrixWords;
    for (std::uint32_t k = 0; k < kSide; ++k)
      products[at] += a[at % kMatrixWords / kSide * kSide + k] * b[k * kSide + at % kSide];
  }
  return products;
}

class BusyFabric {
 public:
  static Result<BusyFabric> open(std::uint32_t slots) {
    BusyFabric busy;
    busy.slots_ = slots;
    CT_ASSIGN(busy.fabric_, open_simulation({.slots = slots}));
    CT_ASSIGN(const Design design, builtin_design("matmul"));
    Reconfiguration& port = busy.fabric_->reconfiguration();
    for (SlotIndex slot = 0; slot < slots; ++slot) {
      CT_ASSIGN(const auto staged, port.stage(design, slot));
      CT_TRY(port.load(slot, *staged));
    }
    Registers& registers = busy.fabric_->registers();
    for (const std::uint32_t half : {0, 4})
      CT_TRY(registers.write(control::kIds + half, 0x11111111));
    CT_TRY(registers.write(control::kClocks, busy.all_slots()));
    return busy;
  }

  double cycles() const { return to_seconds(fabric_->now()) * fabric_->info().clock_hz; }

  // Returns the cycles for which a slot computed.
  Result<std::uint32_t> run_batch(const Words& factors, const Words& expected) {
    Registers& registers = fabric_->registers();
    CT_TRY(registers.write(control::kBlockWords, 2 * kMatrixWords));
    CT_TRY(fabric_->dma().send(data_offset(1, 0), factors));
    CT_TRY(await_all());
    Words products(expected.size());
    CT_TRY(registers.write(control::kBlockWords, kMatrixWords));
    CT_TRY(fabric_->dma().receive(data_offset(1, 2 * kMatrixWords), products));
    if (products != expected) return fail(COTENANT_KERNEL_FAILED, "a product is wrong");
    return registers.read(control::cycles(0));
  }

 private:
  std::uint32_t all_slots() const { return (1U << slots_) - 1; }

  Result<void> await_all() {
    Registers& registers = fabric_->registers();
    const Nanos deadline = fabric_->now() + fabric_->info().hang_timeout;
    while (fabric_->now() < deadline) {
      const std::uint64_t seen = registers.interrupts();
      CT_ASSIGN(const std::uint32_t ready, registers.read(control::kReady));
      if (ready == all_slots()) return {};
      registers.await_interrupt(seen, deadline - fabric_->now());
    }
    return fail(COTENANT_TIMEOUT, "a slot has hung");
  }

  std::uint32_t slots_ = 0;
  std::unique_ptr<Fabric> fabric_;
};

Result<void> measure(std::uint32_t slots, int rounds, int batches) {
  CT_ASSIGN(BusyFabric fabric, BusyFabric::open(slots));
  Rng rng(slots);
  std::vector<double> by_wall, by_processor, busy;
  for (int round = 0; round < rounds; ++round) {
    Words factors(slots * 2 * kMatrixWords);
    for (std::uint32_t& word : factors) word = rng.next();
    const Words expected = products_of(factors);
    const double first_cycle = fabric.cycles();
    const Nanos began = os::now();
    const Nanos used = os::thread_cpu_time();
    double computed = 0;
    for (int batch = 0; batch < batches; ++batch) {
      CT_ASSIGN(const std::uint32_t cycles, fabric.run_batch(factors, expected));
      computed += cycles;
    }
    const double cycles = fabric.cycles() - first_cycle;
    by_processor.push_back(cycles / to_seconds(os::thread_cpu_time() - used) / 1e6);
    by_wall.push_back(cycles / to_seconds(os::now() - began) / 1e6);
    busy.push_back(100 * computed / cycles);
  }
  fmt::print("| {} | {:.0f}% | {} | {} |\n", slots, spread_of(busy).median, spread_cell(by_wall, 2),
             spread_cell(by_processor, 2));
  return {};
}

Result<void> run(std::span<char*> words) {
  std::vector<std::uint32_t> sizes{4, 8, 16};
  int rounds = 7;
  int batches = 20;
  CT_ASSIGN(const auto plain, parse_words(words, {{"--slots", numbers(sizes, 4, kMaxFabricSlots)},
                                                  {"--rounds", number(rounds, 1, 1000)},
                                                  {"--batches", number(batches, 1, 100'000)}}));
  if (!plain.empty()) return fail(COTENANT_INVALID, "it takes only options; see --help");
  fmt::print("The shell's RTL, simulated in Verilator\n\n");
  fmt::print("| Slots | Busy | Million cycles a second | The same, by processor time |\n");
  fmt::print("|--:|--:|--:|--:|\n");
  for (const std::uint32_t slots : sizes) CT_TRY(measure(slots, rounds, batches));
  return {};
}

}  // namespace
}  // namespace ct::bench

int main(int argc, char** argv) {
  return ct::bench::run_main("bench_fpga", ct::bench::kUsage, {argv + 1, argv + argc},
                             ct::bench::run);
}
