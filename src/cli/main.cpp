#include <string_view>

#include "cli/commands.hpp"
#include "cli/worker_main.hpp"

namespace {

void declare(ct::cli::Command root) {
  using namespace ct::cli;
  for (const auto add : {declare_demo, declare_serve, declare_doctor, declare_listings,
                         declare_model, declare_kernel, declare_call, declare_replay, declare_learn,
                         declare_workload, declare_sim, declare_thesis, declare_bench}) {
    add(root);
  }
}

}  // namespace

int main(int argc, char** argv) {
  // A client's first job waits for its worker, which has no use for the option parser.
  if (argc > 1 && argv[1] == ct::cli::kWorkerCommand)
    return ct::cli::run_worker({argv + 2, argv + argc});
  return ct::cli::run_command_line(argc, argv, declare);
}
