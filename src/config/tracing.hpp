// The configuration's section `trace`.
#pragma once

#include "core/result.hpp"

namespace ct::formats {
struct YamlNode;
}

namespace ct::config {

struct Tracing {
  bool operator==(const Tracing&) const = default;
};

// `node` is null if the section is absent.
Result<void> read_tracing(const formats::YamlNode* node, Tracing& value);

}  // namespace ct::config
