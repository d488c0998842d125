#include "daemon/listings.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "os/clock.hpp"

namespace ct::daemon {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t kMaxNeighboursListed = 16;

template <typename T>
Json value_if(bool known, const T& value) {
  return known ? Json(value) : Json();
}

std::string dump(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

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

std::optional<double> time_in(const Predictor& predictor, WorkKey work, const Mix& mix) {
  const auto prediction = predictor.predict(work, mix);
  if (!prediction) return std::nullopt;
  return prediction->group_ms;
}

// How much slower one slot of `work` runs when each other work fills the rest, worst first.
Json neighbours(const Trainer::Knowledge& knowledge, WorkKey work, double alone_ms,
                std::uint32_t slots) {
  std::vector<std::pair<double, const std::string*>> slowdowns;
  for (const auto& [other, label] : knowledge.work) {
    if (other.work == work || slots == 1) continue;
    const auto beside = time_in(*knowledge.predictor, work, {{work, 1}, {other.work, slots - 1}});
    if (beside) slowdowns.emplace_back(*beside / alone_ms, &label.kernel);
  }
  std::sort(slowdowns.rbegin(), slowdowns.rend());
  slowdowns.resize(std::min(slowdowns.size(), kMaxNeighboursListed));
  Json list = Json::array();
  for (const auto& [slowdown, kernel] : slowdowns) {
    list.push_back({{"kernel", *kernel}, {"slowdown", slowdown}});
  }
  return list;
}

Json model(const Node& node, uid_t viewer) {
  Json list = Json::array();
  for (DeviceIndex device = 0; device < node.devices.size(); ++device) {
    Trainer::Knowledge knowledge = node.trainer.inspect(device);
    std::erase_if(knowledge.work, [&](const Trainer::Learned& entry) {
      return !is_operator(viewer) && entry.label.owner.value_or(viewer) != viewer;
    });
    std::sort(knowledge.work.begin(), knowledge.work.end(), [](const auto& a, const auto& b) {
      return std::tie(a.label.kernel, a.label.group_bytes) <
             std::tie(b.label.kernel, b.label.group_bytes);
    });
    const std::uint32_t slots = node.devices[device].info.slots;
    for (const auto& [known, label] : knowledge.work) {
      const auto alone_ms = time_in(*knowledge.predictor, known.work, {{known.work, 1}});
      const auto full_ms = time_in(*knowledge.predictor, known.work, {{known.work, slots}});
      if (!alone_ms || !full_ms) continue;
      list.push_back({
          {"device", node.devices[device].name},
          {"kernel", label.kernel},
          {"group_bytes", label.group_bytes},
          {"observations", known.observations},
          {"group_ms", *alone_ms},
          {"full_slowdown", value_if(slots > 1, *full_ms / *alone_ms)},
          {"beside", neighbours(knowledge, known.work, *alone_ms, slots)},
      });
    }
  }
  return list;
}

Json status(const Node& node) {
  return {
      {"pid", ::getpid()},
      {"release", COTENANT_RELEASE},
      {"protocol", wire::kProtocolVersion},
      {"policy", node.dispatcher.engine().policy()},
      {"socket", node.options.socket},
      {"state", node.options.state},
      {"gpu_problem", value_if(!node.gpu_problem.empty(), node.gpu_problem)},
  };
}

}  // namespace

Result<std::string> listing(std::string_view topic, const Node& node, uid_t viewer) {
  if (topic == "devices") return dump(devices(node));
  if (topic == "kernels") return dump(kernels(node, viewer));
  if (topic == "jobs" || topic == "all-jobs") return jobs(node, viewer, topic != "jobs");
  if (topic == "model") return dump(model(node, viewer));
  if (topic == "daemon") return dump(status(node));
  return fail(COTENANT_NOT_FOUND,
              "there is no listing '{}'; ask for devices, kernels, jobs, all-jobs, model or daemon",
              printable(topic));
}

}  // namespace ct::daemon
