// What `cotenant sim` prints on standard output.
#pragma once

#include "experiment/study.hpp"

namespace ct::cli {

void print_study(const experiment::Study& study, bool as_json);

Result<void> print_presets(bool as_json);

}  // namespace ct::cli
