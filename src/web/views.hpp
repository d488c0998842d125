// One answer, for the two kinds of viewer.
#pragma once

#include <string>

namespace ct::web {

struct Views {
  std::string for_anyone;  // names no tenant, job or kernel
  std::string with_token;
};

}  // namespace ct::web
