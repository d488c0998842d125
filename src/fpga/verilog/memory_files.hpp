// The files of $readmemh and $readmemb go into the design, as they do in synthesis.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/result.hpp"

namespace ct::fpga {

// C++ for the shared object: a __wrap_fopen that has the files which the netlist names. They are
// looked for in `folders`. Any other file is left to the time of loading.
Result<std::string> embed_memory_files(std::string_view netlist,
                                       const std::vector<std::string>& folders);

}  // namespace ct::fpga
