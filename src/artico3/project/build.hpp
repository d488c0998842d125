// From a project to a folder that runs by itself: the program, libartico3 and the kernels.
#pragma once

#include "artico3/project/project.hpp"

namespace ct::artico3 {

enum class Target : std::uint8_t { cpu, simulation, board };

// With a board at hand, a kernel that has bitstreams runs there. Otherwise its source decides.
Target target_of(const Project& project, const KernelConfig& kernel, bool has_board);

// Returns the program's path. `folder` is absolute.
Result<Path> build_project(const Project& project, bool has_board, const Path& folder);

}  // namespace ct::artico3
