// devices, ps and policy.
#include "cli/commands.hpp"
#include "cli/query.hpp"
#include "cli/table.hpp"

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
};

Result<int> policy(const ListingOptions& options) {
  CT_ASSIGN(const auto control, connect());
  if (!options.policy.empty()) CT_TRY(control->tell(wire::SetPolicy{}, options.policy));
  CT_ASSIGN(const Json status, query(*control, "daemon"));
  if (options.json) {
    print_json({{"policy", status["policy"]}});
  } else {
    fmt::print("{}\n", cell(status["policy"]));
  }
  return 0;
}

}  // namespace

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
  add("policy", "Show or change the scheduling policy")
      .option("NAME", options->policy, "The policy to change to")
      .examples("cotenant policy one-slot")
      .run([options] { return policy(*options); });
}

}  // namespace ct::cli
