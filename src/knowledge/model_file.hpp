// A model file holds evidence, not weights, so that any release and any kind of model can use it.
//
// The frame never changes, so every release can tell a newer file from a damaged one:
//
//   "cotmodel", u32 version, u64 bytes of the body, the body, SHA-256 of all that
//
// The body of version 1. Numbers are little-endian; a text or a list begins with its u32 length.
//
//   list of devices: text kind, text model, u32 slots, list of context names, list of rail names,
//     list of works: u64 key, text kernel, u64 family, u64 group bytes, u32 built-in, u64 last
//     seen,
//       u64 samples, list of (u64 neighbour, u64 samples),
//       list of mixes: list of (u64 work, u32 slots),
//         list of readings: u64 time, u64 samples, f64 group ms, f64 busy ms,
//           an f64 for each context and each rail
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.hpp"
#include "knowledge/evidence.hpp"

namespace ct::knowledge {

inline constexpr std::uint32_t kModelFileVersion = 1;
inline constexpr std::size_t kMaxModelFileBytes = std::size_t{48} << 20U;

std::string encode(std::span<const Evidence* const> devices);
std::string encode(const Evidence& device);

// Fails with COTENANT_VERSION for a sound file of a newer version, and otherwise with
// COTENANT_INVALID. The message follows the file's name, as in "is cut short".
Result<std::vector<Evidence>> decode(std::string_view bytes);

}  // namespace ct::knowledge
