#include "client/connection.hpp"

#include <bit>

using namespace ct;

Result<cotenant_kernel*> cotenant_client::find_kernel(std::string_view name) {
  CT_ASSIGN(const auto reply, control->ask<wire::KernelFound>(wire::FindKernel{}, printable(name)));
  const auto& [found, text] = reply;
  CT_ASSIGN(ParameterList list, parse_parameters(text));
  cotenant_kernel kernel{
      this, found.kernel, found.devices, std::string(name), text, std::move(list.signature)};
  const std::lock_guard lock(kernels_mutex_);
  return &kernels_.try_emplace(found.kernel, std::move(kernel)).first->second;
}

Result<cotenant_buffer*> cotenant_client::create_buffer_on(const char* device,
                                                           std::uint64_t bytes) {
  CT_ASSIGN(const wire::DeviceMask devices, control->select(device));
  return heap.create(bytes, static_cast<DeviceIndex>(std::countr_zero(devices)));
}

Result<void> cotenant_client::transfer(const cotenant_buffer& buffer,
                                       wire::Direction direction) const {
  if (buffer.arena->resident_on == wire::kNoDevice) return {};
  CT_TRY(control->tell(wire::Transfer{.arena = buffer.arena->id, .direction = direction}));
  return {};
}

Result<cotenant_job*> cotenant_client::submit(cotenant_kernel& kernel,
                                              std::span<const cotenant_arg> args,
                                              const cotenant_job_options& options) {
  wire::Request request;  // large, and filled only as far as it is used
  if (const auto described = describe(kernel, args, options, request); !described) {
    return fail(described.error().status, "kernel '{}': {}", kernel.name,
                described.error().message);
  }
  return jobs.submit(kernel, request, args);
}

Result<void> cotenant_client::describe(const cotenant_kernel& kernel,
                                       std::span<const cotenant_arg> args,
                                       const cotenant_job_options& options,
                                       wire::Request& request) const {
  CT_TRY(check_argument_count(kernel.signature, args.size()));
  CT_TRY(wire::check_deadline(Nanos(options.deadline_ns)));
  CT_ASSIGN(wire::DeviceMask wanted, control->select(options.device));
  wire::Invocation& invocation = request.invocation;
  invocation.kernel = kernel.id;
  invocation.groups = options.groups;
  invocation.arg_count = args.size();
  std::array<std::uint64_t, kMaxArgs> buffer_bytes;
  for (std::size_t i = 0; i < args.size(); ++i) {
    const cotenant_buffer* buffer = args[i].buffer;
    const std::string& name = kernel.signature.parameters[i].name;
    if (buffer == nullptr || buffer->client != this) {
      return fail(COTENANT_INVALID, "argument '{}' needs a buffer from the kernel's own client",
                  name);
    }
    if (const DeviceIndex home = buffer->arena->resident_on; home != wire::kNoDevice) {
      wanted &= wire::DeviceMask{1} << home;
      if (wanted == 0) {
        return fail(COTENANT_INVALID,
                    "argument '{}' stays on {}, but the job must run elsewhere; use one device",
                    name, control->devices()[home].name);
      }
    }
    invocation.arg_storage[i] = {buffer->arena->id, args[i].offset, args[i].bytes};
    buffer_bytes[i] = buffer->bytes;
  }
  Layout layout;
  CT_TRY(wire::check_invocation(invocation, kernel.signature, {buffer_bytes.data(), args.size()},
                                layout));
  // Checked within their buffers; the daemon knows only arenas.
  for (std::size_t i = 0; i < args.size(); ++i) {
    invocation.arg_storage[i].offset += args[i].buffer->offset;
  }
  invocation.groups = layout.groups;

  request.kind = wire::RequestKind::submit;
  request.replicas = options.replicas;
  request.priority = options.priority;
  request.deadline = Nanos(options.deadline_ns);
  request.devices = wanted & kernel.devices;
  if (request.devices != 0) return {};
  return fail(COTENANT_NOT_FOUND,
              "it has no variant for {}; add one with `cotenant kernel add`, and see `cotenant "
              "kernel list`",
              control->devices()[static_cast<std::size_t>(std::countr_zero(wanted))].name);
}
