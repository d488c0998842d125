// Compiles a project's host program.
#pragma once

#include "artico3/project/workshop.hpp"

namespace ct::artico3 {

// Writes `program`, and beside it the library that it loads.
Result<void> build_application(const Project& project, Workshop& workshop, const Path& program);

}  // namespace ct::artico3
