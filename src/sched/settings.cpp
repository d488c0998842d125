#include "sched/settings.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/text.hpp"

namespace ct {

Result<PolicySettings> PolicySettings::parse(std::string_view spec) {
  PolicySettings settings;
  settings.policy_ = to_lower(trim(take_until(spec, ':')));
  while (!spec.empty()) {
    std::string_view value = take_until(spec, ':');
    std::string key = to_lower(trim(take_until(value, '=')));
    std::ranges::replace(key, '-', '_');
    if (trim(value).empty()) {
      return fail(COTENANT_INVALID, "'{}' has no value; write settings as {}:NAME=VALUE",
                  printable(key), printable(settings.policy_));
    }
    if (std::ranges::count(settings.given_, key, &Setting::key) > 0) {
      return fail(COTENANT_INVALID, "the setting '{}' is given twice; keep one", printable(key));
    }
    settings.given_.push_back({std::move(key), to_lower(trim(value))});
  }
  return settings;
}

const PolicySettings::Setting* PolicySettings::ask(std::string_view key) {
  asked_.emplace_back(key);
  const auto found = std::ranges::find(given_, key, &Setting::key);
  return found == given_.end() ? nullptr : &*found;
}

Result<std::optional<double>> PolicySettings::number(std::string_view key, double least,
                                                     double most) {
  const Setting* setting = ask(key);
  if (!setting) return std::nullopt;
  const std::string& text = setting->value;
  double value = NAN;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), value).ptr;
  if (end == text.data() + text.size() && value >= least && value <= most) return value;
  return fail(COTENANT_INVALID, "{}'s {} is '{}'; give a number from {} to {}", policy_, key,
              printable(text), least, most);
}

Result<std::optional<std::uint32_t>> PolicySettings::count(std::string_view key,
                                                           std::uint32_t least,
                                                           std::uint32_t most) {
  const Setting* setting = ask(key);
  if (!setting) return std::nullopt;
  const auto value = parse_unsigned(setting->value);
  if (value && *value >= least && *value <= most) return static_cast<std::uint32_t>(*value);
  return fail(COTENANT_INVALID, "{}'s {} is '{}'; give a whole number from {} to {}", policy_, key,
              printable(setting->value), least, most);
}

Result<std::size_t> PolicySettings::choice(std::string_view key,
                                           std::span<const std::string_view> values) {
  const Setting* setting = ask(key);
  if (!setting) return 0;
  const auto found = std::ranges::find(values, setting->value);
  if (found != values.end()) return static_cast<std::size_t>(found - values.begin());
  const std::vector<std::string> names(values.begin(), values.end());
  return fail(COTENANT_INVALID, "{}'s {} is '{}'; choose one of: {}", policy_, key,
              printable(setting->value), join(names, ", "));
}

Result<void> PolicySettings::check_all_known() const {
  for (const Setting& setting : given_) {
    if (std::ranges::count(asked_, setting.key) > 0) continue;
    return fail(COTENANT_INVALID, "{} has no setting '{}'; it has {}", policy_,
                printable(setting.key), asked_.empty() ? "none" : join(asked_, ", "));
  }
  return {};
}

}  // namespace ct
