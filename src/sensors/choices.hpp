// Looks sensors up in the configuration, and remembers which of its names were used.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "config/sensors.hpp"

namespace ct::sensors {

struct Choice {
  bool ignored = false;
  std::optional<double> scale;
  std::optional<std::string> meter;
};

class Choices {
 public:
  explicit Choices(config::Sensors settings) : settings_(std::move(settings)) {}

  // Letter case does not matter. A setting for its own name goes before one for an alias.
  Choice of(const std::string& name, const std::vector<std::string>& aliases = {});

  // One for each name in the configuration that `of` has not met.
  std::vector<std::string> warnings() const;

 private:
  config::Sensors settings_;
  std::vector<std::string> names_;
  std::set<std::string> met_;
};

}  // namespace ct::sensors
