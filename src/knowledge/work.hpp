// How work is told apart, and what people call it.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/platform.hpp"
#include "core/predictor.hpp"

namespace ct::knowledge {

// Keys are stored in model files and carried between nodes. Changing how they are made would orphan
// all that has been learned.

// Unlike std::hash, the same with every library.
std::uint64_t stable_hash(std::string_view text);

// One entry point of one variant's code, at any size.
WorkKey family_key(std::string_view code_hash, std::string_view entry_point, DeviceKind variant);

// Sizes that differ by less than a fifth mostly share a key. The two are classed apart, since a
// large table that all groups read would hide a change in their own slices.
WorkKey work_key(WorkKey family, std::uint64_t slice_bytes, std::uint64_t constant_bytes);

struct WorkLabel {
  std::string kernel;
  WorkKey family{};
  std::uint64_t group_bytes = 0;  // of the first job seen
  bool builtin = false;

  bool operator==(const WorkLabel&) const = default;
};

struct LabelledWork {
  WorkKey work{};
  WorkLabel label;
};

// A name for each, distinct even when case is ignored: `kmp`, or if that is not enough `kmp@108`
// with the bytes of a group, or else `kmp@108#` and digits of its key.
std::vector<std::string> distinct_names(std::span<const LabelledWork> works);

// Of a mix whose entries are in order of their keys.
std::uint64_t hash_of(std::span<const MixEntry> mix);

}  // namespace ct::knowledge
