// The C++ wrapper over cotenant.h, whose contracts hold here too. Failures throw cotenant::Error.
// The connection lasts until the Client and everything made from it are gone.
#pragma once

#include <cotenant/cotenant.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace cotenant {

class Error : public std::runtime_error {
 public:
  Error(cotenant_status status, const std::string& message)
      : std::runtime_error(message), status_(status) {}
  cotenant_status status() const noexcept { return status_; }

 private:
  cotenant_status status_;
};

namespace detail {

using Connection = std::shared_ptr<cotenant_client>;

inline void check(cotenant_status status) {
  if (status != COTENANT_OK) throw Error(status, cotenant_last_error());
}

inline const char* or_null(const std::string& text) {
  return text.empty() ? nullptr : text.c_str();
}

// Frees a handle, and keeps its connection open until then.
template <typename Handle, void (*free_handle)(Handle*)>
struct Freer {
  Connection connection;
  void operator()(Handle* handle) const { free_handle(handle); }
};

}  // namespace detail

// Memory shared with the workers. Move-only.
template <typename T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Buffer() = default;

  T* data() const { return static_cast<T*>(cotenant_buffer_data(handle_.get())); }
  std::size_t size() const { return cotenant_buffer_size(handle_.get()) / sizeof(T); }
  T* begin() const { return data(); }
  T* end() const { return data() + size(); }
  T& operator[](std::size_t index) const { return data()[index]; }
  std::span<T> span() const { return {data(), size()}; }

  // `count` elements from `first`, as an argument.
  cotenant_arg slice(std::size_t first, std::size_t count) const {
    if (first > size() || count > size() - first) {
      throw Error(COTENANT_INVALID,
                  "the slice ends beyond its buffer of " + std::to_string(size()) + " elements");
    }
    return {handle_.get(), first * sizeof(T), count * sizeof(T)};
  }
  cotenant_arg whole() const { return {handle_.get(), 0, size() * sizeof(T)}; }

  // For buffers from Client::buffer_on.
  void upload() const { detail::check(cotenant_buffer_upload(handle_.get())); }
  void download() const { detail::check(cotenant_buffer_download(handle_.get())); }

 private:
  friend class Client;
  Buffer(detail::Connection connection, cotenant_buffer* handle)
      : handle_(handle, {std::move(connection)}) {}

  std::unique_ptr<cotenant_buffer, detail::Freer<cotenant_buffer, cotenant_buffer_destroy>> handle_;
};

// A submitted job. Dropping it leaves the job running.
class Future {
 public:
  Future() = default;

  bool valid() const { return handle_ != nullptr; }

  // Blocks until the job has ended; throws if it failed or was cancelled.
  cotenant_job_info get() const {
    cotenant_job_info info{};
    info.size = sizeof info;
    detail::check(cotenant_wait(handle_.get(), COTENANT_FOREVER, &info));
    return info;
  }

  // As `get`, but also for a job that failed, such as with COTENANT_MISMATCH.
  cotenant_job_info info() const {
    cotenant_job_info info{};
    info.size = sizeof info;
    const cotenant_status status = cotenant_wait(handle_.get(), COTENANT_FOREVER, &info);
    if (!valid()) detail::check(status);
    return info;
  }

  // Whether the job has ended, in whatever way, within `timeout`.
  bool wait_for(std::chrono::nanoseconds timeout) const {
    const auto timeout_ns = std::max<std::int64_t>(timeout.count(), 0);
    return cotenant_wait(handle_.get(), timeout_ns, nullptr) != COTENANT_TIMEOUT;
  }
  bool ready() const { return wait_for({}); }
  void cancel() const { cotenant_cancel(handle_.get()); }

 private:
  friend class Kernel;
  Future(detail::Connection connection, cotenant_job* handle)
      : handle_(handle, {std::move(connection)}) {}

  std::unique_ptr<cotenant_job, detail::Freer<cotenant_job, cotenant_release>> handle_;
};

struct JobOptions {
  std::uint64_t groups = 0;    // 0: as many as the arguments hold
  std::uint32_t replicas = 0;  // the most slots it may hold; 0: any number
  std::int32_t priority = 0;   // higher first
  std::string device{};        // a name or a kind; empty: the planner's choice
  // When it should have ended, from submission; 0: no deadline. A late job still runs.
  std::chrono::nanoseconds deadline{};
  // 2 or 3: so many slots run every group, and their results are compared or voted on.
  std::uint32_t redundancy = 0;
};

class Kernel {
 public:
  std::string_view signature() const { return cotenant_kernel_signature(handle_); }

  // A copy whose jobs have these options.
  Kernel with(JobOptions options) const {
    Kernel copy = *this;
    copy.options_ = std::move(options);
    return copy;
  }

  // Each argument is a Buffer, a slice of one, or a number of the parameter's exact type.
  template <typename... Args>
  Future operator()(const Args&... args) const {
    return submit(std::array<cotenant_arg, sizeof...(Args)>{whole(hold(args))...});
  }

  Future submit(std::span<const cotenant_arg> args) const {
    const cotenant_job_options options = plain_options();
    cotenant_job* job = nullptr;
    detail::check(cotenant_submit(handle_, args.data(), args.size(), &options, &job));
    return {connection_, job};
  }

 private:
  friend class Client;
  friend class Farm;
  friend class Graph;
  Kernel(detail::Connection connection, cotenant_kernel* handle)
      : connection_(std::move(connection)), handle_(handle) {}

  cotenant_job_options plain_options() const {
    return {.size = sizeof(cotenant_job_options),
            .replicas = options_.replicas,
            .groups = options_.groups,
            .device = detail::or_null(options_.device),
            .priority = options_.priority,
            .deadline_ns = options_.deadline.count(),
            .redundancy = options_.redundancy,
            .reserved = 0};
  }

  // A number travels in a buffer of its own, which the library keeps until the job has ended.
  template <typename T>
  decltype(auto) hold(const T& argument) const;
  template <typename T>
  static cotenant_arg whole(const Buffer<T>& buffer) {
    return buffer.whole();
  }
  static cotenant_arg whole(const cotenant_arg& slice) { return slice; }

  detail::Connection connection_;
  cotenant_kernel* handle_;
  JobOptions options_;
};

struct ConnectOptions {
  std::string socket{};     // empty: $COTENANT_SOCKET, else the usual places
  std::string label{};      // shown by `cotenant ps`; empty: the program's name
  bool daemon_fed = false;  // send even small calls through the daemon
};

class Client {
 public:
  explicit Client(const ConnectOptions& options = {}) {
    const cotenant_connect_options plain{
        sizeof plain, options.daemon_fed ? std::uint32_t{COTENANT_DAEMON_FED} : 0U,
        detail::or_null(options.socket), detail::or_null(options.label)};
    cotenant_client* client = nullptr;
    detail::check(cotenant_connect(&plain, &client));
    connection_.reset(client, cotenant_disconnect);
  }

  Kernel kernel(const std::string& name) const {
    cotenant_kernel* handle = nullptr;
    detail::check(cotenant_kernel_find(connection_.get(), name.c_str(), &handle));
    return {connection_, handle};
  }

  // Adds every kernel that a shared object or PTX text declares.
  void add_kernels(std::string_view image) const {
    detail::check(cotenant_kernel_add(connection_.get(), image.data(), image.size()));
  }

  template <typename T>
  Buffer<T> buffer(std::size_t count) const {
    cotenant_buffer* handle = nullptr;
    detail::check(cotenant_buffer_create(connection_.get(), bytes_of<T>(count), &handle));
    return {connection_, handle};
  }

  // A buffer that stays on `device` (empty: the best one) between jobs.
  template <typename T>
  Buffer<T> buffer_on(const std::string& device, std::size_t count) const {
    cotenant_buffer* handle = nullptr;
    detail::check(cotenant_buffer_create_on(connection_.get(), detail::or_null(device),
                                            bytes_of<T>(count), &handle));
    return {connection_, handle};
  }

  // JSON; see cotenant_query.
  std::string query(const std::string& topic) const {
    char* json = nullptr;
    detail::check(cotenant_query(connection_.get(), topic.c_str(), &json));
    return std::unique_ptr<char, void (*)(void*)>(json, std::free).get();
  }

 private:
  friend class Graph;
  friend class Kernel;
  explicit Client(std::in_place_t /*tag*/, detail::Connection connection)
      : connection_(std::move(connection)) {}

  // Saturates, so that an absurd count is refused rather than wrapped.
  template <typename T>
  static std::size_t bytes_of(std::size_t count) {
    return count > SIZE_MAX / sizeof(T) ? SIZE_MAX : count * sizeof(T);
  }

  detail::Connection connection_;
};

template <typename T>
decltype(auto) Kernel::hold(const T& argument) const {
  if constexpr (std::is_arithmetic_v<T>) {
    auto buffer = Client(std::in_place, connection_).buffer<T>(1);
    buffer[0] = argument;
    return buffer;
  } else {
    return argument;
  }
}

}  // namespace cotenant
