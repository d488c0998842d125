#include "cli/dashboard.hpp"

#include "cli/commands.hpp"

namespace ct::cli {

int run_web(const std::vector<std::string_view>& /*arguments*/) { return 2; }

void declare_dashboard(Command /*root*/) {}

}  // namespace ct::cli
