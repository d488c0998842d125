#include "tests/fake_shuffler/kernels.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/text.hpp"
#include "fpga/contract.hpp"

namespace ct::fake_shuffler {
namespace {

// So that `ready` is never seen to fall.
constexpr std::uint64_t kInstant = 0;

std::uint64_t twice(const Ports& ports) {
  for (std::uint32_t i = 0; i < ports.registers[0]; ++i) ports.bank(1)[i] = 2 * ports.bank(0)[i];
  return ports.registers[0];
}

std::uint64_t blend(const Ports& ports) {
  for (std::uint32_t i = 0; i < ports.registers[2]; ++i) {
    ports.bank(3)[i] = ports.bank(2)[i];
    ports.bank(2)[i] += ports.registers[0] * ports.bank(0)[ports.bank(1)[i] % ports.registers[1]];
  }
  return ports.registers[2];
}

std::uint64_t increment(const Ports& ports) {
  const auto x = std::as_bytes(ports.bank(0));
  const auto y = std::as_writable_bytes(ports.bank(1));
  for (std::uint32_t i = 0; i < ports.registers[0]; ++i)
    y[i] = static_cast<std::byte>(std::to_integer<int>(x[i]) + 1);
  return 1;
}

std::uint64_t locate(const Ports& ports) {
  std::ranges::copy(Words{ports.registers[0], 0, ports.registers[1], 0}, ports.memory.begin());
  return kInstant;
}

std::uint64_t nothing(const Ports& /*ports*/) { return kInstant; }

std::uint64_t tally(const Ports& ports) {
  const auto counts = ports.bank(2);
  if (ports.registers[0] != 0) return ++ports.bank(1)[0];
  ports.bank(0)[0] = ports.bank(1)[0];
  ports.bank(0)[1] = ++counts[0];
  ports.bank(0)[2] = std::accumulate(counts.begin() + 1, counts.end(), 0U, std::bit_or());
  return counts.size();
}

std::uint64_t relay(const Ports& ports) {
  ports.memory[0] = ports.memory[2] = ports.memory[1];
  ports.memory[1] = ports.registers[0] != 0 ? 41 : ports.memory[1] + 1;
  return kInstant;
}

std::uint64_t unready(const Ports& ports) {
  if (ports.registers[0] != 0) ports.registers[1] = 17;
  return kInstant;
}

std::uint64_t refuse(const Ports& ports) {
  ports.registers[0] = ports.memory[0];
  return kInstant;
}

std::uint64_t spin(const Ports& ports) {
  std::uint64_t state = 1;
  for (std::uint32_t i = 0; i < ports.memory[0]; ++i)
    state = (state ^ state >> 32U) * 0x9e3779b97f4a7c15ULL;
  ports.bank(1)[0] = static_cast<std::uint32_t>(state);
  ports.bank(1)[1] = static_cast<std::uint32_t>(state >> 32U);
  return ports.memory[0];
}

std::uint64_t snoop(const Ports& ports) {
  for (std::uint32_t bank = 0; bank < 3; ++bank)
    std::ranges::copy(ports.bank(bank), ports.bank(3 + bank).begin());
  std::ranges::transform(ports.bank(0), ports.bank(1), ports.bank(2).begin(), std::bit_xor());
  ports.bank(6)[0] = std::exchange(ports.registers[0], ports.bank(1)[0]);
  return 64;
}

std::uint64_t accumulate(const Ports& ports) {
  for (std::uint32_t i = 0; i < ports.bank_words; ++i)
    ports.bank(2)[i] += ports.bank(0)[i] * ports.bank(1)[i];
  ++ports.registers[0];
  ports.registers[1] = ports.values;
  return 1;
}

struct Entry {
  std::string_view name;
  std::uint64_t (*kernel)(const Ports&);
  std::uint32_t banks;
  std::uint32_t bank_words;
  std::string_view parameters;
  std::string_view registers;
};

constexpr Entry kEntries[] = {
    {"twice", twice, 2, 1000, "in u32 x[n<=1000], out u32 y[n]", "count(x)"},
    {"blend", blend, 4, 4096,
     "const u32 scale, const u32 table[], in u32 x[n], inout u32 sum[n], out u32 before[n]",
     "value(scale) count(table) count(x)"},
    {"increment", increment, 2, 2, "in u8 x[n<=7], out u8 y[n]", "count(x)"},
    {"locate", locate, 1, 4, "out u64 place[2]", "index groups"},
    {"idle", nothing, 1, 1000, "out u32 y[n<=1000]", ""},
    {"tally", tally, 3, 4096, "out u32 seen[3], scratch u32 setups, scratch u32 counts[4096]",
     "setup"},
    {"relay", relay, 3, 1, "out u32 seen, scratch_up u32 up, scratch_down u32 down", "setup"},
    {"unready", unready, 1, 1, "scratch u32 unused", "setup status"},
    {"refuse", refuse, 1, 1, "in i32 code", "status"},
    {"empty", nothing, 0, 0, "", ""},
    {"spin", spin, 2, 2, "in u32 rounds, out u64 result", ""},
    {"snoop", snoop, 7, 32,
     "const u32 key[], in u32 x[n<=32], out u32 y[n], out u32 key_bank[32], out u32 x_bank[32], "
     "out u32 y_bank[32], out u32 own",
     "none"},
    {"accumulate", accumulate, 3, 8, "const u32 k[8], in u32 x[8], out u32 y[8]", "none none"},
};

const Entry& entry_named(std::string_view name) {
  const auto* found = std::ranges::find(kEntries, name, &Entry::name);
  CT_ASSERT(found != std::end(kEntries));
  return *found;
}

}  // namespace

fpga::Design design_named(std::string_view name) {
  const Entry& entry = entry_named(name);
  fpga::Design design{.name = std::string(name),
                      .parameters = std::string(entry.parameters),
                      .banks = entry.banks,
                      .bank_words = entry.bank_words};
  const Declaration declaration = fpga::declaration_of(design).value();
  for (std::string_view roles = entry.registers; !roles.empty();)
    design.registers.push_back(fpga::parse_register(take_until(roles, ' '), declaration).value());
  for (SlotIndex slot = 0; slot < fpga::kMaxFabricSlots; ++slot) design.bitstreams[slot] = name;
  return design;
}

Kernel kernel_named(std::string_view name) { return entry_named(name).kernel; }

}  // namespace ct::fake_shuffler
