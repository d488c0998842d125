// The hidden command that serves HTTP for the daemon.
#pragma once

#include <string_view>
#include <vector>

namespace ct::cli {

inline constexpr std::string_view kWebCommand = "__web";

int run_web(const std::vector<std::string_view>& arguments);

}  // namespace ct::cli
