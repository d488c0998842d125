#include "web/status.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace ct::web {
namespace {

constexpr std::size_t kMaxJobNameBytes = 120;
constexpr std::size_t kMaxReasonBytes = 400;

Json machine_status(const Listings& listings) {
  Json answer = pick(listings.counts, {"uptime_s", "waiting", "running", "ended"});
  answer.update(pick(listings.daemon, {"release", "store_problem"}));
  answer["policy"] = policy_of(listings);
  for (const char* list : {"devices", "meters", "temperatures"}) answer[list] = Json::array();
  for (const Json& device : listings.devices) {
    answer["devices"].push_back(pick(device, {"name", "kind", "model", "slots"}));
    answer["devices"].back()["states"] = count_slots(device);
  }
  for (const Json& meter : field(listings.power, "meters")) {
    answer["meters"].push_back(
        pick(meter, {"name", "device", "source", "watts", "idle_watts", "cap_w", "resting", "gap",
                     "meter_j", "idle_j", "unassigned_j", "tenants_j", "model_error_percent"}));
  }
  for (const Json& sensor : field(listings.power, "temperatures"))
    answer["temperatures"].push_back(pick(sensor, {"name", "celsius"}));
  answer["notes"] = field(listings.power, "notes");
  return answer;
}

std::string name_of_job(const Json& job) {
  for (const char* key : {"kernel", "name", "command"}) {
    if (const std::string name = text_of(job, key); !name.empty())
      return printable(name, kMaxJobNameBytes);
  }
  return "small calls";
}

Json queue_status(const Json& survey, const std::function<Json(std::uint64_t)>& explain) {
  Json shown = Json::array();
  for (const char* state : {"waiting", "running"}) {
    std::uint32_t count = 0;
    for (const Json& surveyed : field(survey, "jobs")) {
      if (field(surveyed, "state") != state || count++ >= kJobsShown) continue;
      const Json job = explain(field(surveyed, "id").get<std::uint64_t>());
      if (field(job, "state") != "waiting" && field(job, "state") != "running") continue;
      Json row = pick(job, {"id", "tenant", "state", "device", "slots", "groups", "groups_done",
                            "wait_s", "run_s", "cause"});
      row["name"] = name_of_job(job);
      row["reason"] = printable(text_of(job, "reason"), kMaxReasonBytes);
      shown.push_back(std::move(row));
    }
  }
  return shown;
}

// Whoever has connected is a tenant, this server's user too. Most slot time first.
std::vector<const Json*> tenants_of_note(const Json& tenants) {
  std::vector<const Json*> noted;
  for (const Json& tenant : tenants) {
    if (field(tenant, "slot_s") > 0 || field(tenant, "jobs") > 0 ||
        !field(tenant, "budget_s").is_null() || !field(tenant, "budget_j").is_null()) {
      noted.push_back(&tenant);
    }
  }
  std::ranges::stable_sort(noted, [](const Json* one, const Json* other) {
    return field(*one, "slot_s") > field(*other, "slot_s");
  });
  return noted;
}

}  // namespace

Views status(const Listings& listings, const Json& survey,
             const std::function<Json(std::uint64_t id)>& explain) {
  Json answer = machine_status(listings);
  Views views{.for_anyone = dump(answer)};
  answer["jobs"] = queue_status(survey, explain);
  std::vector<const Json*> tenants = tenants_of_note(listings.tenants);
  answer["tenant_count"] = tenants.size();
  tenants.resize(std::min(tenants.size(), kTenantsShown));
  answer["tenants"] = Json::array();
  for (const Json* tenant : tenants) {
    answer["tenants"].push_back(
        pick(*tenant, {"name", "weight", "jobs", "slot_s", "energy_j", "energy_quality", "budget_s",
                       "budget_used_s", "budget_j", "budget_used_j", "budget_renewed_in_s"}));
  }
  views.with_token = dump(answer);
  return views;
}

}  // namespace ct::web
