#include "daemon/stream_service.hpp"

#include <fmt/format.h>

#include "core/deadline.hpp"
#include "core/text.hpp"
#include "daemon/json.hpp"
#include "fpga/contract.hpp"
#include "os/clock.hpp"

namespace ct::daemon {
namespace {

// The request may wait behind the loads of every other slot.
constexpr Nanos kDisconnectPatience = std::chrono::seconds(30);

std::string stream_request(std::string_view verb, std::span<const SlotIndex> slots) {
  return fmt::format("stream {} {}", verb, fmt::join(slots, " "));
}

bool takes_frames(const Result<Catalog::Entry>& kernel) {
  const Code* code = kernel ? (*kernel)->code_for(DeviceKind::fpga) : nullptr;
  return code != nullptr && code->takes_frames;
}

// Such as `gaussian` for `gaussian_stream`, since the short name is that of a kernel for jobs.
Result<Catalog::Entry> find_stream_kernel(const Catalog& catalog, Owner client,
                                          std::string_view name) {
  for (const std::string& full : {std::string(name), fmt::format("{}_stream", name)}) {
    Result<Catalog::Entry> kernel = catalog.find(client, full);
    if (takes_frames(kernel)) return kernel;
  }
  std::vector<std::string> known;
  for (const Catalog::Entry& kernel : catalog.list(client)) {
    if (takes_frames(kernel)) known.push_back(kernel->name);
  }
  return fail(
      COTENANT_NOT_FOUND, "there is no stream kernel '{}'; {}add one with `cotenant kernel add`",
      printable(name, 80),
      known.empty() ? "" : fmt::format("name one of {}, or ", printable(join(known, ", "))));
}

}  // namespace

void StreamService::answer(Owner client, JobId job, std::string_view names, const Answered& reply) {
  if (job == JobId{})
    return reply(find_kernels(client, names).map([](auto&&) { return std::string("{}"); }));
  const Result<void> asked =
      names.empty() ? show(client, job, reply) : connect(client, job, names, reply);
  if (!asked) reply(fail(asked.error()));
}

Result<std::vector<Catalog::Entry>> StreamService::find_kernels(Owner client,
                                                                std::string_view names) const {
  if (std::ranges::none_of(devices_, [](auto& one) { return one.info.kind == DeviceKind::fpga; })) {
    return fail(COTENANT_NOT_FOUND,
                "streams need an FPGA; start the daemon with one, such as --fpga sim:net=veth1");
  }
  std::vector<Catalog::Entry> kernels;
  while (!names.empty()) {
    if (kernels.size() == fpga::kMaxFabricSlots)
      return fail(COTENANT_LIMIT, "a stream passes at most {} kernels", fpga::kMaxFabricSlots);
    CT_ASSIGN(kernels.emplace_back(),
              find_stream_kernel(catalog_, client, take_until(names, '\n')));
    CT_TRY(catalog_.check_approved_for_fpga(client, *kernels.back()));
  }
  return kernels;
}

// Not even the operator may name another's job: the answer would give away its key.
Result<const spool::Job*> StreamService::running_job(Owner client, JobId job) const {
  const spool::Job* command = commands_.spool().find(job);
  if (command != nullptr && command->batch->owner == client && commands_.slots_of(job) != nullptr)
    return command;
  return fail(COTENANT_NOT_FOUND, "job {} is no running command of yours; see `cotenant ps`",
              raw(job));
}

Result<void> StreamService::connect(Owner client, JobId job, std::string_view names,
                                    const Answered& reply) {
  CT_ASSIGN(const spool::Job* command, running_job(client, job));
  Chain chain{.device = commands_.device_of(*command).value(), .slots = *commands_.slots_of(job)};
  CT_ASSIGN(chain.kernels, find_kernels(client, names));
  const DeviceEntry& device = devices_[chain.device];
  if (device.info.kind != DeviceKind::fpga || chain.slots.size() < chain.kernels.size()) {
    return fail(COTENANT_INVALID,
                "each kernel needs a slot of an FPGA, and job {} holds {} of {}; start it with "
                "--on fpga --slots {}",
                raw(job), chain.slots.size(), device.name, chain.kernels.size());
  }
  chain.slots.resize(chain.kernels.size());
  std::vector<const Kernel*> kernels;
  for (const Catalog::Entry& kernel : chain.kernels) {
    if (const auto loads = kernel->check_loads_on(device); !loads)
      return fail(loads.error().status, "kernel '{}': {}", kernel->name, loads.error().message);
    kernels.push_back(kernel.get());
  }
  const auto earlier = chains_.find(job);
  if (earlier != chains_.end() && earlier->second.is_connecting)
    return fail(COTENANT_LIMIT, "job {} is connecting another stream; wait for that", raw(job));
  CT_ASSIGN(WorkerProcess* const worker, workers_.find_or_start_shared(chain.device));
  if (earlier != chains_.end())
    worker->ask(stream_request("disconnect", earlier->second.slots), {}, [](const auto&) {});

  chain.worker = worker->weak_from_this();
  const Chain& stored = chains_[job] = std::move(chain);
  // A worker answers in order, so the chain outlasts this even if its job ends meanwhile.
  worker->ask(stream_request("connect", stored.slots), kernels,
              [this, job, reply](const Result<std::string>& answer) {
                Chain& connected = chains_.at(job);
                connected.is_connecting = false;
                connected.connection = answer.value_or("");
                reply(answer.map([&](const auto&) { return describe(job, connected, "{}"); }));
              });
  return {};
}

Result<void> StreamService::show(Owner client, JobId job, const Answered& reply) {
  CT_TRY(running_job(client, job));
  const auto found = chains_.find(job);
  const auto worker = found == chains_.end() ? nullptr : found->second.worker.lock();
  if (!worker || found->second.connection.empty())
    return fail(COTENANT_NOT_FOUND, "job {} has no stream; see `cotenant stream --help`", raw(job));
  worker->ask(stream_request("counters", found->second.slots), {},
              [this, job, chain = found->second, reply](const Result<std::string>& answer) {
                reply(answer.map([&](const auto& text) { return describe(job, chain, text); }));
              });
  return {};
}

std::string StreamService::describe(JobId job, const Chain& chain,
                                    std::string_view counters) const {
  const DeviceEntry& device = devices_[chain.device];
  Json stream{{"job", raw(job)}, {"device", device.name}, {"simulated", device.info.simulated}};
  for (const Catalog::Entry& kernel : chain.kernels) stream["kernels"].push_back(kernel->name);
  stream["slots"] = chain.slots;
  for (const std::string_view text : {std::string_view(chain.connection), counters}) {
    if (const Json part = Json::parse(text, nullptr, false); part.is_object()) stream.update(part);
  }
  return dump(stream);
}

void StreamService::release(JobId job, std::function<void()> then) {
  const auto found = chains_.find(job);
  const auto worker = found == chains_.end() ? nullptr : found->second.worker.lock();
  if (!worker) {
    chains_.erase(job);
    return then();
  }
  Chain& chain = found->second;
  chain.kill_at = os::now() + kDisconnectPatience;
  worker->ask(stream_request("disconnect", chain.slots), {},
              [this, job, then = std::move(then)](const Result<std::string>& answer) {
                // The next worker starts with every slot disconnected.
                const auto failed = answer ? nullptr : chains_.at(job).worker.lock();
                if (failed) failed->kill();
                chains_.erase(job);
                then();
              });
}

std::optional<Nanos> StreamService::next_deadline() const {
  std::optional<Nanos> first;
  for (const auto& [job, chain] : chains_) first = first_of({first, chain.kill_at});
  return first;
}

void StreamService::step(Nanos now) {
  for (auto& [job, chain] : chains_) {
    const auto worker = chain.worker.lock();
    if (worker && chain.kill_at && now >= *chain.kill_at) {
      chain.kill_at.reset();
      worker->kill();
    }
    if (worker || std::exchange(chain.connection, {}).empty()) continue;
    commands_.spool().stop(job, JobState::failed,
                           "the FPGA's worker restarted, and its stream was lost; start it again");
  }
}

}  // namespace ct::daemon
