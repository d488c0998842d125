// The functions of cotenant.h.
#include <cotenant/cotenant.h>

#include <cstring>
#include <new>

#include "client/c_boundary.hpp"
#include "client/connection.hpp"

using namespace ct::client;
using ct::Result;

namespace {

cotenant_status transfer(const char* function, cotenant_buffer* buffer,
                         ct::wire::Direction direction) {
  return guarded([&]() -> Result<void> {
    CT_TRY(require(function, buffer));
    return buffer->client->transfer(*buffer, direction);
  });
}

}  // namespace

const char* cotenant_last_error() { return last_error.c_str(); }

cotenant_status cotenant_connect(const cotenant_connect_options* options,
                                 cotenant_client** client) {
  return guarded([&]() -> Result<void> {
    CT_TRY(require("cotenant_connect", client));
    CT_ASSIGN(const auto chosen, read_sized(options));
    CT_ASSIGN(auto control,
              ct::client::Control::connect(
                  chosen.socket != nullptr ? chosen.socket : "",
                  chosen.label != nullptr ? chosen.label : program_invocation_short_name));
    CT_TRY(control->attach());
    *client = new cotenant_client(std::move(control), (chosen.flags & COTENANT_DAEMON_FED) == 0);
    return {};
  });
}

void cotenant_disconnect(cotenant_client* client) { delete client; }

cotenant_status cotenant_query(cotenant_client* client, const char* topic, char** json) {
  return guarded([&]() -> Result<void> {
    CT_TRY(require("cotenant_query", client, topic, json));
    CT_ASSIGN(const std::string text, client->query(topic));
    *json = ::strdup(text.c_str());
    if (*json == nullptr) throw std::bad_alloc();
    return {};
  });
}

cotenant_status cotenant_kernel_find(cotenant_client* client, const char* name,
                                     cotenant_kernel** kernel) {
  return guarded([&]() -> Result<void> {
    CT_TRY(require("cotenant_kernel_find", client, name, kernel));
    CT_ASSIGN(*kernel, client->find_kernel(name));
    return {};
  });
}

const char* cotenant_kernel_signature(const cotenant_kernel* kernel) {
  return kernel == nullptr ? "" : kernel->signature_text.c_str();
}

size_t cotenant_kernel_parameter_count(const cotenant_kernel* kernel) {
  return kernel == nullptr ? 0 : kernel->signature.parameters.size();
}

cotenant_status cotenant_kernel_parameter(const cotenant_kernel* kernel, size_t index,
                                          cotenant_parameter* parameter) {
  static_assert(static_cast<int>(ct::Access::in) == COTENANT_IN &&
                static_cast<int>(ct::Access::out) == COTENANT_OUT &&
                static_cast<int>(ct::Access::inout) == COTENANT_INOUT &&
                static_cast<int>(ct::Access::constant) == COTENANT_CONST);
  return guarded([&]() -> Result<void> {
    CT_TRY(require("cotenant_kernel_parameter", kernel, parameter));
    const ct::Signature& signature = kernel->signature;
    if (index >= signature.parameters.size()) {
      return ct::fail(COTENANT_INVALID, "kernel '{}' has only the parameters ({})", kernel->name,
                      kernel->signature_text);
    }
    const ct::Parameter& own = signature.parameters[index];
    write_sized({.access = static_cast<std::uint32_t>(own.access),
                 .name = own.name.c_str(),
                 .type = name_of(own.type).data(),
                 .dimensions = own.dimensions.data(),
                 .dimension_count = static_cast<std::uint32_t>(own.dimensions.size()),
                 .extent = own.extent,
                 .capacity = own.extent < 0 ? 0 : signature.extents[own.extent].capacity},
                *parameter);
    return {};
  });
}

cotenant_status cotenant_kernel_lay_out(const cotenant_kernel* kernel, size_t* bytes, size_t count,
                                        uint64_t* groups) {
  return guarded([&]() -> Result<void> {
    CT_TRY(require("cotenant_kernel_lay_out", kernel, groups));
    if (count != 0) CT_TRY(require("cotenant_kernel_lay_out", bytes));
    CT_ASSIGN(const ct::Layout layout, kernel->lay_out({bytes, count}, *groups));
    for (std::size_t i = 0; i < count; ++i) bytes[i] = layout.args[i].bytes;
    *groups = layout.groups;
    return {};
  });
}

cotenant_status cotenant_kernel_add(cotenant_client* client, const void* image, size_t bytes) {
  return guarded([&]() -> Result<void> {
    CT_TRY(require("cotenant_kernel_add", client, image));
    return client->add_kernels({static_cast<const char*>(image), bytes});
  });
}

cotenant_status cotenant_kernel_load(cotenant_client* client, const void* image, size_t bytes,
                                     const char* name, cotenant_kernel** kernel) {
  return guarded([&]() -> Result<void> {
    CT_TRY(require("cotenant_kernel_load", client, image, name, kernel));
    CT_ASSIGN(*kernel, client->load_kernel(name, {static_cast<const char*>(image), bytes}));
    return {};
  });
}

void cotenant_kernel_unload(cotenant_kernel* kernel) {
  if (kernel == nullptr) return;
  guarded([&]() -> Result<void> {
    kernel->client->unload(*kernel);
    return {};
  });
}

cotenant_status cotenant_buffer_create(cotenant_client* client, size_t bytes,
                                       cotenant_buffer** buffer) {
  return guarded([&]() -> Result<void> {
    CT_TRY(require("cotenant_buffer_create", client, buffer));
    CT_ASSIGN(*buffer, client->create_buffer(bytes, ct::wire::kNoDevice));
    return {};
  });
}

cotenant_status cotenant_buffer_create_on(cotenant_client* client, const char* device, size_t bytes,
                                          cotenant_buffer** buffer) {
  return guarded([&]() -> Result<void> {
    CT_TRY(require("cotenant_buffer_create_on", client, buffer));
    CT_ASSIGN(*buffer, client->create_buffer_on(device, bytes));
    return {};
  });
}

cotenant_status cotenant_buffer_upload(cotenant_buffer* buffer) {
  return transfer("cotenant_buffer_upload", buffer, ct::wire::Direction::upload);
}

cotenant_status cotenant_buffer_download(cotenant_buffer* buffer) {
  return transfer("cotenant_buffer_download", buffer, ct::wire::Direction::download);
}

void* cotenant_buffer_data(const cotenant_buffer* buffer) {
  return buffer == nullptr ? nullptr : buffer->data();
}

size_t cotenant_buffer_size(const cotenant_buffer* buffer) {
  return buffer == nullptr ? 0 : buffer->bytes;
}

void cotenant_buffer_destroy(cotenant_buffer* buffer) {
  if (buffer == nullptr) return;
  guarded([&]() -> Result<void> {
    buffer->client->destroy(*buffer);
    return {};
  });
}

int cotenant_buffer_find(cotenant_client* client, const void* data, size_t bytes,
                         cotenant_arg* arg) {
  if (client == nullptr || arg == nullptr) return 0;
  const auto found = client->heap().find({static_cast<const std::byte*>(data), bytes});
  if (found) *arg = *found;
  return found ? 1 : 0;
}

cotenant_status cotenant_submit(cotenant_kernel* kernel, const cotenant_arg* args, size_t count,
                                const cotenant_job_options* options, cotenant_job** job) {
  return guarded([&]() -> Result<void> {
    CT_TRY(require("cotenant_submit", kernel, job));
    if (count != 0) CT_TRY(require("cotenant_submit", args));
    CT_ASSIGN(const auto chosen, read_sized(options));
    CT_ASSIGN(*job, kernel->client->submit(*kernel, {args, count}, chosen));
    return {};
  });
}

cotenant_status cotenant_wait(cotenant_job* job, int64_t timeout_ns, cotenant_job_info* info) {
  return guarded([&]() -> Result<void> {
    CT_TRY(require("cotenant_wait", job));
    // Short enough to need no allocation, since programs poll.
    if (!job->kernel->client->jobs().wait(*job, timeout_of(timeout_ns)))
      return ct::fail({COTENANT_TIMEOUT, "not ended yet"});
    if (info != nullptr) write_sized(job->info, *info);
    if (job->status == COTENANT_OK) return {};
    return ct::fail({job->status, job->message});
  });
}

cotenant_status cotenant_watch(cotenant_job* job, uint64_t tag) {
  return guarded([&]() -> Result<void> {
    CT_TRY(require("cotenant_watch", job));
    job->kernel->client->jobs().watch(*job, tag);
    return {};
  });
}

cotenant_status cotenant_wait_watched(cotenant_client* client, int64_t timeout_ns, uint64_t* tag) {
  return guarded([&]() -> Result<void> {
    CT_TRY(require("cotenant_wait_watched", client, tag));
    CT_ASSIGN(*tag, client->jobs().wait_watched(timeout_of(timeout_ns)));
    return {};
  });
}

void cotenant_cancel(cotenant_job* job) {
  if (job == nullptr) return;
  guarded([&]() -> Result<void> {
    job->kernel->client->jobs().cancel(*job);
    return {};
  });
}

void cotenant_release(cotenant_job* job) {
  if (job == nullptr) return;
  guarded([&]() -> Result<void> {
    job->kernel->client->jobs().release(*job);
    return {};
  });
}
