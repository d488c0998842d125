#include "config/tracing.hpp"

namespace ct::config {

Result<void> read_tracing(const formats::YamlNode* /*node*/, Tracing& /*value*/) { return {}; }

}  // namespace ct::config
