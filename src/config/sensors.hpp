// The configuration's section `sensors`.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/result.hpp"

namespace ct::formats {
struct YamlNode;
}

namespace ct::config {

// An Alveo card, and where its design puts the card management subsystem.
struct CmsCard {
  bool operator==(const CmsCard&) const = default;

  std::string pci;  // such as "0000:3b:00.0"
  std::uint32_t bar = 0;
  std::uint64_t offset = 0;
};

// Sensors are named as `cotenant sensors` shows them, or by their chip or kind.
struct Sensors {
  bool operator==(const Sensors&) const = default;

  bool enabled = true;
  std::vector<std::string> ignore;
  std::map<std::string, double> scale;
  std::map<std::string, std::string> assign;  // to a meter, which may be a device's
  std::vector<CmsCard> cms;
};

// `node` is null if the section is absent.
Result<void> read_sensors(const formats::YamlNode* node, Sensors& value);

}  // namespace ct::config
