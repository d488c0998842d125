#include "config/sensors.hpp"

namespace ct::config {

Result<void> read_sensors(const formats::YamlNode* /*node*/, Sensors& /*value*/) { return {}; }

}  // namespace ct::config
