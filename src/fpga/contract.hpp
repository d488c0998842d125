// The register contract of ARTICo³, which our shell keeps too. docs/fpga.md describes it.
#pragma once

#include <cstdint>

#include "core/ids.hpp"

namespace ct::fpga {

inline constexpr std::uint32_t kMaxFabricSlots = 16;
inline constexpr std::uint32_t kMaxKernelId = 15;
inline constexpr std::uint32_t kMaxSlotWords = 16384;  // of local memory
inline constexpr std::uint32_t kMaxKernelRegisters = 0x3FF;

// Byte offsets in the control window.
namespace control {

// Each is a low word and a high one, with four bits for a slot.
inline constexpr std::uint32_t kIds = 0x00;
inline constexpr std::uint32_t kTmrGroups = 0x08;
inline constexpr std::uint32_t kDmrGroups = 0x10;

inline constexpr std::uint32_t kBlockWords = 0x18;
inline constexpr std::uint32_t kClocks = 0x1C;
inline constexpr std::uint32_t kSlotCount = 0x28;
inline constexpr std::uint32_t kReady = 0x2C;

constexpr std::uint32_t cycles(SlotIndex slot) { return 0x30 + 4 * slot; }

// Cleared by reading.
constexpr std::uint32_t errors(SlotIndex slot, std::uint32_t slots) {
  return 0x30 + 4 * (slots + slot);
}

constexpr std::uint32_t operation(std::uint32_t id, std::uint32_t code, std::uint32_t index = 0) {
  return id << 16U | code << 12U | index << 2U;
}
constexpr std::uint32_t kernel_register(std::uint32_t id, std::uint32_t index) {
  return operation(id, 0, index);
}

// Written.
constexpr std::uint32_t reset(std::uint32_t id) { return operation(id, 1); }
constexpr std::uint32_t start(std::uint32_t id) { return operation(id, 2); }

// Read.
constexpr std::uint32_t sum(std::uint32_t id) { return operation(id, 1); }
constexpr std::uint32_t maximum(std::uint32_t id) { return operation(id, 2); }
constexpr std::uint32_t minimum(std::uint32_t id) { return operation(id, 3); }

}  // namespace control

// The byte offset of a word of local memory in the data window.
constexpr std::uint32_t data_offset(std::uint32_t id, std::uint32_t word) {
  return id << 16U | word << 2U;
}

// In designs with our wrapper. While it is 1, the end of a block does not start the kernel, and the
// block does not count towards `values`. A write that clears bit 0 sets `values` to the other bits.
inline constexpr std::uint32_t kHoldRegister = 0x3FF;

}  // namespace ct::fpga
