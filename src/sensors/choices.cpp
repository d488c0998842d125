#include "sensors/choices.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace ct::sensors {

Choice Choices::of(const std::string& name, const std::vector<std::string>& aliases) {
  if (std::ranges::find(names_, name) == names_.end()) names_.push_back(name);
  Choice choice;
  const auto apply = [&](const std::string& spelling) {
    const std::string key = to_lower(spelling);
    met_.insert(key);
    for (const std::string& ignored : settings_.ignore) choice.ignored |= to_lower(ignored) == key;
    for (const auto& [sensor, scale] : settings_.scale) {
      if (!choice.scale && to_lower(sensor) == key) choice.scale = scale;
    }
    for (const auto& [sensor, meter] : settings_.assign) {
      if (!choice.meter && to_lower(sensor) == key) choice.meter = meter;
    }
  };
  apply(name);
  for (const std::string& alias : aliases) apply(alias);
  return choice;
}

std::vector<std::string> Choices::warnings() const {
  const std::string existing =
      names_.empty() ? "this machine has none" : "there are " + printable(join(names_, ", "), 1500);
  std::vector<std::string> warnings;
  const auto check = [&](const char* key, const std::string& name) {
    if (met_.contains(to_lower(name))) return;
    warnings.push_back(fmt::format("sensors.{} names '{}', which is no sensor here; {}", key,
                                   printable(name), existing));
  };
  for (const std::string& name : settings_.ignore) check("ignore", name);
  for (const auto& [name, scale] : settings_.scale) check("scale", name);
  for (const auto& [name, meter] : settings_.assign) check("assign", name);
  return warnings;
}

}  // namespace ct::sensors
