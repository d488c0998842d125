#include "config/http.hpp"

namespace ct::config {

Result<void> read_http(const formats::YamlNode* /*node*/, Http& /*value*/) { return {}; }

}  // namespace ct::config
