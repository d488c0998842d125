// A project's build.cfg.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.hpp"

namespace ct::artico3 {

enum class HwSource : std::uint8_t { hls, verilog, vhdl };

std::string_view name_of(HwSource source);

struct KernelConfig {
  std::string name;  // in lower case
  HwSource source = HwSource::hls;
  std::uint32_t bytes = 16384;
  std::uint32_t banks = 2;
  std::uint32_t registers = 4;
  bool resets_high = false;

  bool operator==(const KernelConfig&) const = default;
};

struct Config {
  std::string name;
  std::string board;  // such as "pynq"
  std::string part;
  std::vector<std::string> compile_flags;
  std::vector<std::string> link_flags;  // LdFlags, then LdLibs
  std::vector<KernelConfig> kernels;
  std::vector<std::string> notes;  // on what was left out

  // Of the board's reference design.
  std::optional<std::uint32_t> board_slots() const;

  bool operator==(const Config&) const = default;
};

inline constexpr std::size_t kMaxConfigBytes = std::size_t{1} << 20U;

// An error begins with its line.
Result<Config> parse_config(std::string_view bytes);

}  // namespace ct::artico3
