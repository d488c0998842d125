#include "knowledge/work.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "core/rng.hpp"
#include "core/text.hpp"

namespace ct::knowledge {
namespace {

constexpr double kSizeClassesPerDoubling = 4;
constexpr std::uint64_t kSizeClasses = 255;

std::uint64_t combine(std::uint64_t hash, std::uint64_t value) { return Rng(hash ^ value).next(); }

std::uint64_t size_class(std::uint64_t bytes) {
  const double place = std::log2(static_cast<double>(bytes) + 1) * kSizeClassesPerDoubling;
  return std::min<std::uint64_t>(std::lround(place), kSizeClasses - 1);
}

}  // namespace

// FNV-1a.
std::uint64_t stable_hash(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325ULL;
  for (const char byte : text) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3ULL;
  return hash;
}

WorkKey family_key(std::string_view code_hash, std::string_view entry_point, DeviceKind variant) {
  std::uint64_t key = 0;
  for (const std::string_view text : {code_hash, entry_point, name_of(variant)}) {
    key = combine(key, stable_hash(text));
  }
  return family_of(WorkKey{key});
}

WorkKey work_key(WorkKey family, std::uint64_t slice_bytes, std::uint64_t constant_bytes) {
  return at_size(family, size_class(slice_bytes) * kSizeClasses + size_class(constant_bytes));
}

std::vector<std::string> distinct_names(std::span<const LabelledWork> works) {
  std::vector<std::string> names;
  names.reserve(works.size());
  for (const LabelledWork& entry : works) names.push_back(entry.label.kernel);
  const auto extend_clashes = [&](auto suffix_of) {
    std::map<std::string, std::size_t> uses;
    for (const std::string& name : names) ++uses[to_lower(name)];
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (uses[to_lower(names[i])] > 1) names[i] += suffix_of(works[i]);
    }
  };
  extend_clashes([](const LabelledWork& one) { return fmt::format("@{}", one.label.group_bytes); });
  extend_clashes(
      [](const LabelledWork& one) { return fmt::format("#{:04x}", raw(one.work) >> 48U); });
  extend_clashes([](const LabelledWork& one) { return fmt::format("#{:016x}", raw(one.work)); });
  return names;
}

std::uint64_t hash_of(std::span<const MixEntry> mix) {
  std::uint64_t hash = 0;
  for (const MixEntry& entry : mix) hash = combine(combine(hash, raw(entry.work)), entry.slots);
  return hash;
}

}  // namespace ct::knowledge
