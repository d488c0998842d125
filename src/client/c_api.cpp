// The C functions: null checks, structure sizes, and Results turned into statuses.
#include <cotenant/cotenant.h>

#include <cstring>
#include <new>

#include "client/connection.hpp"

namespace {

using ct::Result;

thread_local std::string last_error;

// Runs a function that returns a Result<void>. No exception may cross into C.
template <typename Body>
cotenant_status guarded(const Body& body) noexcept {
  try {
    Result<void> result = body();
    if (result) return COTENANT_OK;
    last_error = std::move(result.error().message);
    return result.error().status;
  } catch (const std::bad_alloc&) {
    last_error = "out of memory";
  } catch (const std::exception& error) {
    last_error = error.what();
  }
  return COTENANT_SYSTEM;
}

template <typename... Pointers>
Result<void> require(const char* function, const Pointers*... pointers) {
  if (((pointers != nullptr) && ...)) return {};
  return ct::fail(COTENANT_INVALID, "{} was given a null pointer", function);
}

// The fields that the caller's release does not know stay zero.
template <typename Options>
Result<Options> read_sized(const Options* given) {
  Options options{};
  if (given == nullptr) return options;
  if (given->size >= sizeof options) return *given;
  if (given->size == 0) {
    return ct::fail(COTENANT_INVALID, "set the `size` of an options structure to its sizeof");
  }
  std::memcpy(&options, given, given->size);
  return options;
}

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
    const ct::Nanos timeout = timeout_ns < 0 ? ct::Nanos::max() : ct::Nanos(timeout_ns);
    // Short enough to need no allocation, since programs poll.
    if (!job->kernel->client->jobs().wait(*job, timeout))
      return ct::fail({COTENANT_TIMEOUT, "not ended yet"});
    if (info != nullptr) {
      const std::uint32_t size = info->size;
      std::memcpy(info, &job->info, std::min<std::size_t>(size, sizeof *info));
      info->size = size;
    }
    if (job->status == COTENANT_OK) return {};
    return ct::fail({job->status, job->message});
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
