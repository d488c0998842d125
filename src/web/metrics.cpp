#include "web/metrics.hpp"

namespace ct::web {
namespace {

constexpr double kPerCent = 0.01;

void expose_daemon(Exposition& out, const Listings& listings) {
  const Json& daemon = listings.daemon;
  out.add({"build_info", "Always 1, with the release as a label."},
          {{"release", text_of(daemon, "release")}}, 1);
  out.add({"policy_info", "Always 1, with the policy in force as a label."},
          {{"policy", policy_of(listings)}}, 1);
  out.add({"uptime_seconds", "Time since the daemon started."}, {},
          field(listings.counts, "uptime_s"));
  out.add({"store_failing", "1 while writes to the state folder fail, else 0."}, {},
          field(daemon, "store_problem").is_null() ? 0 : 1);
  const Exposition::Family cpu{"daemon_cpu_seconds_total",
                               "Processor time of the daemon's threads."};
  out.add(cpu, {{"thread", "event_loop"}}, field(daemon, "event_loop_cpu_s"));
  out.add(cpu, {{"thread", "trainer"}}, field(daemon, "trainer_cpu_s"));
}

void expose_jobs(Exposition& out, const Json& counts) {
  out.add({"plans_total", "Plans that the policy has made."}, {}, field(counts, "plans"));
  for (const char* state : {"waiting", "running"})
    out.add({"jobs", "Jobs that have not ended."}, {{"state", state}}, field(counts, state));
  for (const char* state : {"done", "failed", "cancelled", "lost"}) {
    out.add({"jobs_ended_total", "Jobs that have ended."}, {{"state", state}},
            field(field(counts, "ended"), state));
  }
  out.add_histogram({"job_wait_seconds", "Time from a job's submission to its start."},
                    field(counts, "wait_s"));
  out.add_histogram({"job_run_seconds", "Time from a job's start to its end."},
                    field(counts, "run_s"));
}

void expose_device(Exposition& out, const Json& device) {
  const std::string name = text_of(device, "name");
  out.add(
      {"device_info", "Always 1, with a device's kind and model as labels."},
      {{"device", name}, {"kind", text_of(device, "kind")}, {"model", text_of(device, "model")}},
      1);
  const Json slots = count_slots(device);
  for (const auto& [state, count] : slots.items())
    out.add({"slots", "A device's slots in each state."}, {{"device", name}, {"state", state}},
            count);
  std::size_t index = 0;
  for (const Json& slot : field(device, "slot_states")) {
    out.add({"slot_mismatches_total", "Words in which a slot's replica was outvoted or differed."},
            {{"device", name}, {"slot", std::to_string(index++)}}, field(slot, "mismatches"));
  }
}

void expose_meter(Exposition& out, const Json& meter) {
  const std::string name = text_of(meter, "name");
  const auto add = [&](const Exposition::Family& family, const char* key, double scale = 1) {
    out.add(family, {{"meter", name}}, field(meter, key), scale);
  };
  out.add(
      {"meter_info", "Always 1, with a meter's source and device as labels."},
      {{"meter", name}, {"source", text_of(meter, "source")}, {"device", text_of(meter, "device")}},
      1);
  add({"power_watts", "Measured power."}, "watts");
  add({"idle_power_watts", "Estimated power with no job running."}, "idle_watts");
  add({"power_cap_watts", "The cap that the scheduler keeps to."}, "cap_w");
  add({"energy_joules_total", "Measured energy."}, "meter_j");
  add({"meter_gap_seconds_total", "Time for which the meter could not be read."}, "gap_s");
  add({"power_model_error_ratio", "Recent relative error of predicted power."},
      "model_error_percent", kPerCent);
  for (const std::string part : {"idle", "tenants", "unassigned"}) {
    out.add(
        {"energy_part_joules_total", "Estimated parts of the measured energy, which add up to it."},
        {{"meter", name}, {"part", part}}, field(meter, (part + "_j").c_str()));
  }
  for (const Json& rail : field(meter, "rails")) {
    out.add({"rail_power_watts", "Measured power of one of a meter's rails."},
            {{"meter", name}, {"rail", text_of(rail, "name")}}, field(rail, "watts"));
  }
}

void expose_learner(Exposition& out, const Json& learner) {
  for (const Json& device : field(learner, "devices")) {
    const auto add = [&](const Exposition::Family& family, const char* key, double scale = 1) {
      out.add(family, {{"device", device.get<std::string>()}}, field(learner, key), scale);
    };
    add({"model_error_ratio", "Recent relative error of predicted times."}, "recent_error_percent",
        kPerCent);
    add({"model_works", "Kinds of work that the model knows."}, "works");
    add({"model_observations", "Observations that the model keeps."}, "rows_kept");
  }
}

void expose_tenant(Exposition& out, const Json& tenant) {
  const std::string name = text_of(tenant, "name");
  const auto add = [&](const Exposition::Family& family, const char* key) {
    out.add(family, {{"tenant", name}}, field(tenant, key));
  };
  add({"tenant_weight", "A tenant's weight in the shares."}, "weight");
  add({"tenant_jobs", "A tenant's jobs that have not ended."}, "jobs");
  add({"tenant_slot_seconds_total", "Slot time that a tenant has held."}, "slot_s");
  add({"tenant_energy_joules_total", "A tenant's estimated share of the measured energy."},
      "energy_j");
  add({"tenant_budget_slot_seconds", "A tenant's budget of slot time."}, "budget_s");
  add({"tenant_budget_used_slot_seconds", "Slot time used in the budget's period."},
      "budget_used_s");
  add({"tenant_budget_joules", "A tenant's budget of energy."}, "budget_j");
  add({"tenant_budget_used_joules", "Estimated energy used in the budget's period."},
      "budget_used_j");
  add({"tenant_buffer_bytes", "Memory in a tenant's buffers."}, "buffer_bytes");
  for (const Json& share : field(tenant, "devices")) {
    out.add({"tenant_slots", "Slots that a tenant holds."},
            {{"tenant", name}, {"device", text_of(share, "device")}}, field(share, "held"));
  }
}

}  // namespace

Views metrics(const Listings& listings, const Json& learners, CounterPeaks& peaks) {
  Exposition machine(peaks);
  expose_daemon(machine, listings);
  expose_jobs(machine, listings.counts);
  for (const Json& device : listings.devices) expose_device(machine, device);
  for (const Json& meter : field(listings.power, "meters")) expose_meter(machine, meter);
  for (const Json& sensor : field(listings.power, "temperatures")) {
    machine.add({"temperature_celsius", "Measured temperature."},
                {{"sensor", text_of(sensor, "name")}}, field(sensor, "celsius"));
  }
  for (const Json& learner : learners) expose_learner(machine, learner);

  Exposition tenants(peaks);
  for (const Json& tenant : listings.tenants) expose_tenant(tenants, tenant);
  const std::string for_anyone = machine.text();
  return {for_anyone, for_anyone + tenants.text()};
}

}  // namespace ct::web
