// The configuration's section `sensors`.
#pragma once

#include "core/result.hpp"

namespace ct::formats {
struct YamlNode;
}

namespace ct::config {

struct Sensors {
  bool operator==(const Sensors&) const = default;
};

// `node` is null if the section is absent.
Result<void> read_sensors(const formats::YamlNode* node, Sensors& value);

}  // namespace ct::config
