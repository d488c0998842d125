#include "worker/worker.hpp"

#include <fcntl.h>

#include <cstdio>
#include <thread>

#include "wire/channel.hpp"
#include "wire/messages.hpp"
#include "worker/crash.hpp"
#include "worker/slot_runner.hpp"

namespace ct::worker {
namespace {

Result<std::shared_ptr<Arena>> attach(const wire::Message& message, bool resident, Device& device) {
  if (message.fds.empty()) {
    return fail(COTENANT_LIMIT, "the worker ran out of file descriptors; use fewer buffers");
  }
  const int fd = message.fds[0].get();
  auto arena = std::make_shared<Arena>();
  CT_ASSIGN(const std::uint64_t bytes, os::sealed_size(fd));
  CT_ASSIGN(arena->mapping, os::Mapping::shared(fd, bytes));
  CT_ASSIGN(arena->memory,
            device.attach(arena->mapping.bytes(), resident ? Residence::device : Residence::host));
  return arena;
}

Result<void> transfer(const wire::Transfer& request, Resources& resources) {
  CT_ASSIGN(const std::shared_ptr<Arena> arena, resources.find_now(request.arena));
  if (request.direction == wire::Direction::upload) return arena->memory->upload();
  if (request.direction == wire::Direction::download) return arena->memory->download();
  return {};
}

Result<std::string> answer(const wire::DeviceRequest& request, std::string_view text,
                           const Context& context) {
  std::vector<std::shared_ptr<Kernel>> owners;
  std::vector<LoadedKernel*> kernels;
  for (std::size_t i = 0; i < request.kernel_count; ++i) {
    CT_ASSIGN(owners.emplace_back(), context.resources.find_now(request.kernels.at(i)));
    CT_ASSIGN(kernels.emplace_back(), owners.back()->load(context.device));
  }
  return context.device.answer(text, kernels);
}

Result<void> prefetch(const wire::Prefetch& hint, const Context& context) {
  CT_ASSIGN(const std::shared_ptr<Kernel> owner, context.resources.find_now(hint.kernel));
  CT_ASSIGN(LoadedKernel* const kernel, owner->load(context.device));
  context.device.prefetch(*kernel, hint.slot, hint.is_free != 0);
  return {};
}

void reply(const Result<std::string>& result, wire::Channel& daemon) {
  if (result) {
    daemon.send(wire::Done{}, *result);
  } else {
    daemon.send(result.error());
  }
}

Result<void> open_slot(const Context& context, SlotIndex slot) try {
  std::thread([context, slot] { SlotRunner(context, slot).run(); }).detach();
  return {};
} catch (const std::system_error& error) {
  return fail(COTENANT_SYSTEM,
              "its worker cannot start a thread ({}); raise the limit on processes", error.what());
}

Result<void> handle(const wire::Message& message, const Context& context, wire::Channel& daemon) {
  Resources& resources = context.resources;
  if (const auto kernel = message.as<wire::ProvideKernel>()) {
    resources.add(kernel->kernel, {std::string(kernel->text.substr(0, kernel->name_bytes)),
                                   std::string(kernel->text.substr(kernel->name_bytes))});
  } else if (const auto arena = message.as<wire::ProvideArena>()) {
    resources.add(arena->arena, attach(message, arena->resident != 0, context.device));
  } else if (const auto old_kernel = message.as<wire::DropKernel>()) {
    resources.drop(old_kernel->kernel);
  } else if (const auto old_arena = message.as<wire::DropArena>()) {
    resources.drop(old_arena->arena);
  } else if (const auto open = message.as<wire::OpenSlot>()) {
    CT_TRY(open_slot(context, open->slot));
  } else if (const auto request = message.as<wire::Transfer>()) {
    reply(transfer(*request, resources).map([] { return std::string(); }), daemon);
  } else if (const auto question = message.as<wire::DeviceRequest>()) {
    reply(answer(*question, question->text, context), daemon);
  } else if (const auto hint = message.as<wire::Prefetch>()) {
    std::ignore = prefetch(*hint, context);  // the job itself will meet the same error
  }
  resources.count_message();
  return {};
}

// Slot threads may be inside a kernel, so nothing is unwound.
[[noreturn]] void give_up(const Error& error, std::uint32_t devices_of_kind,
                          wire::Channel& daemon) {
  daemon.send(wire::Started{.devices_of_kind = devices_of_kind, .status = error.status},
              error.message);
  daemon.drain();
  std::_Exit(1);
}

// Returns only if the worker cannot start.
Result<void> serve(Device& device, std::uint32_t devices_of_kind, wire::Channel& daemon) {
  CT_ASSIGN(const auto own, os::Mapping::shared(wire::kWorkerAreaFd, sizeof(wire::WorkerArea)));
  auto& area = own.as<wire::WorkerArea>();
  const DeviceInfo& info = device.info();
  os::Mapping client;
  if (info.kind == DeviceKind::cpu) {
    CT_ASSIGN(client, os::Mapping::shared(wire::kWorkerClientAreaFd, sizeof(wire::ClientArea)));
  }
  install_crash_handlers(area);
  Resources resources(area.messages_sent);
  std::vector<Seat> seats(info.slots);
  const Context context{device, resources, area,
                        client.bytes().empty() ? nullptr : &client.as<wire::ClientArea>(), seats};
  daemon.send(
      wire::Started{.memory_bytes = info.memory_bytes,
                    .slots = info.slots,
                    .compute_capability = static_cast<std::uint32_t>(info.compute_capability),
                    .devices_of_kind = devices_of_kind,
                    .simulated = info.simulated ? 1U : 0U},
      info.model + "\n" + info.slot_description + "\n" + info.uuid);
  while (const auto message = daemon.receive()) {
    if (const auto handled = handle(*message, context, daemon); !handled)
      give_up(handled.error(), devices_of_kind, daemon);
  }
  std::_Exit(0);
}

}  // namespace

void run(const Result<std::unique_ptr<Device>>& device, std::uint32_t devices_of_kind) {
  // What a kernel prints must reach the log, although the process ends by being killed.
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  for (int fd = wire::kWorkerSocketFd; fd <= wire::kWorkerClientAreaFd; ++fd) {
    ::fcntl(fd, F_SETFD, FD_CLOEXEC);
  }
  wire::Channel daemon(os::Fd(wire::kWorkerSocketFd), 2 * kMaxImageBytes);
  give_up(device ? serve(**device, devices_of_kind, daemon).error() : device.error(),
          devices_of_kind, daemon);
}

}  // namespace ct::worker
