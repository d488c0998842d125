// The paths whose answers come from the daemon, and what it is asked for each.
#pragma once

#include <string>
#include <vector>

#include "web/feed.hpp"

namespace ct::web {

struct Route {
  std::string path;
  const char* type = nullptr;
  Pace pace;
  Feed::Fetch fetch;
  bool heeds_token = true;
};

std::vector<Route> routes(const std::string& daemon_socket);

}  // namespace ct::web
