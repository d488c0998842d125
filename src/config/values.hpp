// The configuration's kinds of value. A reader leaves `value` as it is if the key is absent.
#pragma once

#include "config/config.hpp"
#include "formats/section.hpp"

namespace ct::config {

using formats::Section;
using formats::YamlNode;

// "none" or "unlimited", with which a tenant lifts a limit that the defaults set.
bool is_unlimited(const YamlNode& node);

Result<void> read_time(const Section& section, std::string_view key, Nanos& value);
Result<void> read_time(const Section& section, std::string_view key, std::optional<Nanos>& value);
Result<void> read_size(const Section& section, std::string_view key, std::uint64_t& value);
Result<void> read_size(const Section& section, std::string_view key,
                       std::optional<std::uint64_t>& value);
Result<void> read_slots(const Section& section, std::string_view key, SlotCounts& value);
Result<void> read_energy(const Section& section, std::string_view key,
                         std::optional<double>& joules);
Result<void> read_powers(const Section& section, std::string_view key, PerDevice<double>& value);
Result<void> read_path(const Section& section, std::string_view key, std::string& value);
// One, or a list.
Result<void> read_words(const Section& section, std::string_view key,
                        std::vector<std::string>& value);
Result<void> read_user(const Section& section, std::string_view key, const UserFinder& find,
                       std::optional<User>& value);
Result<void> read_users(const Section& section, std::string_view key, const UserFinder& find,
                        std::vector<std::uint32_t>& value);

template <typename Whole>
Result<void> read_whole(const Section& section, std::string_view key, double min, double max,
                        Whole& value) {
  if (!section.find(key)) return {};
  double number = 0;
  CT_TRY(section.read(key, {min, max, true}, number));
  value = static_cast<std::int64_t>(number);
  return {};
}

// Returns the place of the choice among `names`, or `absent`.
Result<std::size_t> read_choice(const Section& section, std::string_view key,
                                const std::vector<std::string>& names, std::size_t absent);

}  // namespace ct::config
