// The configuration's section `http`.
#pragma once

#include "core/result.hpp"

namespace ct::formats {
struct YamlNode;
}

namespace ct::config {

struct Http {
  bool operator==(const Http&) const = default;
};

// `node` is null if the section is absent.
Result<void> read_http(const formats::YamlNode* node, Http& value);

}  // namespace ct::config
