// devices, ps and policy.
#include "cli/listings.hpp"

#include <filesystem>

#include "cli/commands.hpp"
#include "cli/policy_spec.hpp"
#include "cli/query.hpp"
#include "cli/table.hpp"
#include "sched/registry.hpp"

namespace ct::cli {
namespace {

std::string devices_table(const Json& devices) {
  Table table(
      {"NAME", "KIND", ">SLOTS", ">FREE", "MODEL", "A SLOT IS", "ENFORCED", "ONLY COUNTED"});
  for (const Json& device : devices) {
    std::vector<std::string> row;
    for (const char* key :
         {"name", "kind", "slots", "free", "model", "slot", "enforced", "counted"}) {
      row.push_back(cell(device[key]));
    }
    table.add(std::move(row));
  }
  return table.render();
}

std::string jobs_table(const Json& jobs) {
  Table table({">ID", "TENANT", "CLIENT", "KERNEL", "DEVICE", "STATE", ">SLOTS", ">GROUPS", ">WAIT",
               ">RUN", "ERROR"});
  for (const Json& job : jobs) {
    const bool stream = job["kernel"].is_null();
    table.add({cell(job["id"]), cell(job["tenant"]), cell(job["client"]),
               stream ? "(small calls)" : cell(job["kernel"]), cell(job["device"]),
               cell(job["state"]), cell(job["slots"]),
               stream ? "-" : cell(job["groups_done"]) + "/" + cell(job["groups"]),
               cell(job["wait_s"], "{:.3f} s"), cell(job["run_s"], "{:.3f} s"),
               job["error"].is_null() ? "" : cell(job["error"])});
  }
  return table.render();
}

struct ListingOptions {
  bool json = false;
  bool all = false;
  std::string policy;
  PlannerShorthand shorthand;
};

void print_warnings(const Json& report) {
  if (!report["failure"].is_null()) fmt::print(stderr, "cotenant: {}\n", cell(report["failure"]));
  for (const Json& warning : report["warnings"]) {
    fmt::print(stderr, "cotenant: warning: {}\n", cell(warning));
  }
}

Result<int> policy(const ListingOptions& options) {
  const bool change = !options.policy.empty() || !options.shorthand.empty();
  CT_ASSIGN(const std::string spec,
            with_shorthand(options.policy.empty() ? "planner" : options.policy, options.shorthand));
  CT_ASSIGN(const auto control, connect());
  if (change) {
    std::error_code deleted;  // only a relative path would miss it
    const std::string folder = std::filesystem::current_path(deleted).string();
    CT_TRY(control->tell(wire::SetPolicy{}, spec + '\0' + folder));
  }
  CT_ASSIGN(const Json report, query(*control, "policy"));
  if (options.json) {
    print_json(report);
  } else {
    fmt::print("{}\n", cell(report["policy"]));
  }
  print_warnings(report);
  return 0;
}

}  // namespace

void print_policy_warnings(const std::string& socket) {
  const auto report =
      connect(socket).and_then([](const auto& control) { return query(*control, "policy"); });
  if (report) print_warnings(*report);
}

void declare_listings(Command root) {
  const auto options = std::make_shared<ListingOptions>();
  const auto add = [&](const char* name, const char* summary) {
    return root.add(name, summary).flag("--json", options->json, "Print JSON");
  };
  add("devices", "List the devices, and their free slots").run([options] {
    return print_listing("devices", options->json, devices_table);
  });
  add("ps", "List the jobs that wait or run")
      .flag("-a,--all", options->all, "Also the latest 10,000 that have ended")
      .run([options] {
        return print_listing(options->all ? "all-jobs" : "jobs", options->json, jobs_table);
      });
  const std::vector<std::string> names(policy_names().begin(), policy_names().end());
  Command policy_command = add("policy", "Show or change the scheduling policy");
  bind_shorthand(policy_command, options->shorthand);
  policy_command
      .option("SPEC", options->policy,
              join(names, ", ") + " or exec:PROGRAM; settings follow as :NAME=VALUE")
      .examples(
          "cotenant policy one-slot\n"
          "cotenant policy crow:fitness=printed:alpha=0.7\n"
          "cotenant policy --objective response\n"
          "cotenant policy 'exec:python3 my_policy.py --greedy'")
      .run([options] { return policy(*options); });
}

}  // namespace ct::cli
