// A study as one HTML page, which has no script and asks for nothing from outside.
#pragma once

#include <span>
#include <string>

#include "experiment/study.hpp"
#include "report/portrait.hpp"

namespace ct::report {

// `portraits` are those of variants_to_portray.
std::string page(const experiment::Study& study, std::span<const Portrait> portraits);

}  // namespace ct::report
