// The configuration's section `trace`.
#pragma once

#include <cstdint>
#include <optional>

#include "core/ids.hpp"
#include "core/result.hpp"

namespace ct::formats {
struct YamlNode;
}

namespace ct::config {

struct Capturing {
  bool operator==(const Capturing&) const = default;

  std::optional<Nanos> every;
  bool on_failure = false;
  std::optional<Nanos> wait_over;
  std::optional<double> power_over_w;
  std::optional<double> temperature_over_c;

  Nanos before = std::chrono::seconds(10);
  Nanos after = std::chrono::seconds(2);
  Nanos hold_off = std::chrono::minutes(1);
  std::uint32_t keep = 20;
  std::uint64_t keep_bytes = std::uint64_t{256} << 20U;
};

struct Tracing {
  bool operator==(const Tracing&) const = default;

  std::uint64_t ring_bytes = std::uint64_t{8} << 20U;  // 0: it is off
  Capturing capture;
};

// `node` is null if the section is absent.
Result<void> read_tracing(const formats::YamlNode* node, Tracing& value);

}  // namespace ct::config
