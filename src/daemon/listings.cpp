#include "daemon/listings.hpp"

#include <algorithm>

#include "daemon/json.hpp"
#include "os/clock.hpp"

namespace ct::daemon {
namespace {

Json devices(const Node& node) {
  Json list = Json::array();
  for (DeviceIndex i = 0; i < node.devices.size(); ++i) {
    const DeviceEntry& device = node.devices[i];
    const bool cpu = device.info.kind == DeviceKind::cpu;
    list.push_back({
        {"name", device.name},
        {"kind", name_of(device.info.kind)},
        {"model", device.info.model},
        {"slots", device.info.slots},
        {"free", node.dispatcher.engine().free_slots(i)},
        {"slot", device.info.slot_description},
        {"enforced", Json::array({cpu ? "cores, by affinity" : "multiprocessors"})},
        {"counted", Json::array({"time", "host memory"})},
        {"memory_bytes", value_if(!cpu, device.info.memory_bytes)},
        {"compute_capability", value_if(!cpu, device.info.compute_capability)},
        {"cpus", value_if(cpu, device.cpus)},
    });
  }
  return list;
}

Json kernels(const Node& node, uid_t viewer) {
  Json list = Json::array();
  for (const Catalog::Entry& kernel : node.catalog.list(viewer)) {
    Json variants = Json::array();
    Json hashes = Json::object();
    for (const DeviceKind kind : kDeviceKinds) {
      const Code* code = kernel->code_for(kind);
      if (code == nullptr) continue;
      variants.push_back(name_of(kind));
      hashes[std::string(name_of(kind))] = code->hash;
    }
    const bool for_gpu = kernel->code_for(DeviceKind::cuda) != nullptr;
    list.push_back({
        {"name", kernel->name},
        {"signature", to_string(kernel->signature)},
        {"variants", variants},
        {"builtin", kernel->builtin},
        {"summary", kernel->summary},
        {"hashes", hashes},
        {"approved", value_if(for_gpu, node.catalog.approved(viewer, *kernel))},
    });
  }
  return list;
}

Json job(const JobRecord& record, const Node& node, Nanos now) {
  const bool stream = record.kernel.empty();
  const bool started = record.started != Nanos{};
  const Nanos until = record.finished == Nanos{} ? now : record.finished;
  return {
      {"id", raw(record.id)},
      {"tenant", record.client->tenant},
      {"client", record.client->label},
      {"pid", record.client->peer.pid},
      {"state", name_of(record.state)},
      {"kernel", value_if(!stream, record.kernel)},
      {"device", node.devices[record.device].name},
      {"slots", record.replicas},
      {"peak_slots", record.peak_replicas},
      {"priority", record.priority},
      {"deadline_s", record.deadline ? Json(to_seconds(*record.deadline)) : Json()},
      {"groups", value_if(!stream, record.groups)},
      {"groups_done", value_if(!stream, record.groups_done)},
      {"wait_s", to_seconds((started ? record.started : until) - record.submitted)},
      {"run_s", value_if(started, to_seconds(until - record.started))},
      {"slot_s", value_if(!stream, to_seconds(record.busy))},
      {"error", record.error ? Json(record.error->message) : Json()},
  };
}

// Written a job at a time, since a tree of thousands would take many times the text's memory.
std::string jobs(const Node& node, uid_t viewer, bool with_history) {
  std::vector<const JobRecord*> records;
  for (const auto& [id, active] : node.dispatcher.jobs()) records.push_back(&active.record);
  if (with_history) {
    for (const JobRecord& record : node.dispatcher.history()) records.push_back(&record);
  }
  std::erase_if(records, [&](const JobRecord* record) {
    return !is_operator(viewer) && record->client->peer.uid != viewer;
  });
  std::sort(records.begin(), records.end(),
            [](const JobRecord* a, const JobRecord* b) { return a->id < b->id; });
  const Nanos now = os::now();
  std::string text = "[";
  for (const JobRecord* record : records) {
    if (text.size() > 1) text += ',';
    text += dump(job(*record, node, now));
  }
  return text + "]";
}

Json policy(const Node& node) {
  const PolicySwitch::Report report = node.policies.report();
  return {{"policy", report.policy},
          {"failure", value_if(!report.failure.empty(), report.failure)},
          {"warnings", report.warnings}};
}

Json status(const Node& node) {
  return {
      {"pid", ::getpid()},
      {"release", COTENANT_RELEASE},
      {"protocol", wire::kProtocolVersion},
      {"seed", node.options.seed},
      {"policy", node.dispatcher.engine().policy()},
      {"socket", node.options.socket},
      {"state", node.options.state},
      {"gpu_problem", value_if(!node.gpu_problem.empty(), node.gpu_problem)},
      {"event_loop_cpu_s", to_seconds(os::thread_cpu_time())},
      {"trainer_cpu_s", to_seconds(node.trainer.cpu_time())},
  };
}

}  // namespace

Result<std::string> listing(std::string_view topic, const Node& node, uid_t viewer) {
  if (topic == "devices") return dump(devices(node));
  if (topic == "kernels") return dump(kernels(node, viewer));
  if (topic == "jobs" || topic == "all-jobs") return jobs(node, viewer, topic != "jobs");
  if (topic == "policy") return dump(policy(node));
  if (topic == "daemon") return dump(status(node));
  return fail(COTENANT_NOT_FOUND,
              "there is no listing '{}'; ask for devices, kernels, jobs, all-jobs, model, policy "
              "or daemon",
              printable(topic));
}

}  // namespace ct::daemon
