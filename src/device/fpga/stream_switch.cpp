#include "device/fpga/stream_switch.hpp"

namespace ct::fpga {
namespace {
namespace switch_map {

constexpr std::uint32_t kIdentity = 0x00;
constexpr std::uint32_t kSignature = 0x5357;
constexpr std::uint32_t kPatience = 0x04;
constexpr std::uint32_t kFates = 0x20;

constexpr std::uint32_t control(SlotIndex slot) { return 0x400 + 0x40 * slot; }
constexpr std::uint32_t address(SlotIndex slot) { return control(slot) + 0x04; }
constexpr std::uint32_t peer(SlotIndex slot) { return control(slot) + 0x0C; }
constexpr std::uint32_t entered(SlotIndex slot) { return control(slot) + 0x14; }
constexpr std::uint32_t emitted(SlotIndex slot) { return control(slot) + 0x18; }
constexpr std::uint32_t dropped(SlotIndex slot) { return control(slot) + 0x1C; }

constexpr std::uint32_t kConnected = 1;
constexpr std::uint32_t kEndsChain = 2;
constexpr std::uint32_t kFresh = 4;

}  // namespace switch_map
}  // namespace

Result<std::vector<MacAddress>> StreamSwitch::connect(std::span<const SlotIndex> slots) {
  CT_ASSIGN(const std::uint32_t identity, window_->read(switch_map::kIdentity));
  if (identity >> 16U != switch_map::kSignature) {
    return fail(COTENANT_SYSTEM,
                "the stream switch answers {:#010x}, which is not its signature; check that the "
                "FPGA holds a shell with one",
                identity);
  }
  std::vector<MacAddress> addresses;
  for (const SlotIndex slot : slots) {
    if (slot >= (identity & 0xFFFFU))
      return fail(COTENANT_INVALID, "the stream switch has no port for slot {}", slot);
    CT_ASSIGN(const std::uint32_t state, window_->read(switch_map::control(slot)));
    if ((state & switch_map::kFresh) == 0) {
      return fail(COTENANT_INVALID, "slot {} must be loaded again before it is connected", slot);
    }
    CT_ASSIGN(addresses.emplace_back(), random_slot_address(slot));
  }
  for (std::size_t i = slots.size(); i-- > 0;) {
    const bool is_last = i + 1 == slots.size();
    CT_TRY(write_address(switch_map::address(slots[i]), addresses[i]));
    CT_TRY(write_address(switch_map::peer(slots[i]), addresses[is_last ? 0 : i + 1]));
    CT_TRY(window_->write(switch_map::control(slots[i]),
                          switch_map::kConnected | (is_last ? switch_map::kEndsChain : 0)));
  }
  return addresses;
}

Result<void> StreamSwitch::disconnect(SlotIndex slot) {
  return window_->write(switch_map::control(slot), 0);
}

Result<void> StreamSwitch::set_patience(std::uint32_t cycles) {
  return window_->write(switch_map::kPatience, cycles);
}

Result<FateCounts> StreamSwitch::fates() {
  FateCounts counts{};
  for (std::uint32_t i = 0; i < counts.size(); ++i) {
    CT_ASSIGN(counts[i], window_->read(switch_map::kFates + 4 * i));
  }
  return counts;
}

Result<SlotTraffic> StreamSwitch::traffic(SlotIndex slot) {
  CT_ASSIGN(const std::uint32_t state, window_->read(switch_map::control(slot)));
  SlotTraffic traffic{.connected = (state & switch_map::kConnected) != 0};
  CT_ASSIGN(traffic.entered, window_->read(switch_map::entered(slot)));
  CT_ASSIGN(traffic.emitted, window_->read(switch_map::emitted(slot)));
  CT_ASSIGN(traffic.dropped, window_->read(switch_map::dropped(slot)));
  return traffic;
}

Result<void> StreamSwitch::write_address(std::uint32_t offset, const MacAddress& address) {
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < address.size(); ++i) bits |= std::uint64_t{address[i]} << (8 * i);
  CT_TRY(window_->write(offset, static_cast<std::uint32_t>(bits)));
  return window_->write(offset + 4, static_cast<std::uint32_t>(bits >> 32U));
}

}  // namespace ct::fpga
