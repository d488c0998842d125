// The C functions: the process's one runtime, null checks, and Results turned into errno values.
#include <artico3/artico3.h>

#include <cerrno>
#include <filesystem>

#include "artico3/runtime.hpp"
#include "core/text.hpp"
#include "os/file.hpp"
#include "os/process.hpp"

namespace {

using namespace ct;
using artico3::Role;
using artico3::Runtime;

struct Session {
  std::mutex mutex;
  std::shared_ptr<Runtime> runtime;
  std::uint32_t users = 0;
  std::uint64_t number = 0;  // of runtimes so far
};

// Never destroyed, since a program may exit while its kernels run.
Session* session = new Session;

thread_local std::uint64_t joined = 0;  // the runtime for which this thread has called artico3_init

// A connection does not survive fork, so a child starts afresh.
[[maybe_unused]] const int fork_handler = ::pthread_atfork(nullptr, nullptr, [] {
  session = new Session;
  joined = 0;
});

Result<artico3::Settings> read_settings() {
  artico3::Settings settings{.kernels_folder = os::environment(artico3::kKernelsVariable)};
  if (settings.kernels_folder.empty()) {
    settings.kernels_folder =
        std::filesystem::path(os::own_program()).replace_filename(artico3::kKernelsFolder);
  }
  if (std::string name = os::environment(artico3::kFpgaVariable); !name.empty())
    settings.fpga = std::move(name);
  if (const std::string text = os::environment(artico3::kSlotsVariable); !text.empty()) {
    const std::uint64_t slots = parse_unsigned(text).value_or(0);
    if (slots == 0 || slots > fpga::kMaxFabricSlots) {
      return fail(COTENANT_NOT_FOUND, "${} is '{}'; make it 1 to {}", artico3::kSlotsVariable,
                  printable(text), fpga::kMaxFabricSlots);
    }
    settings.slots = slots;
  }
  return settings;
}

Result<void> join_session() {
  const std::lock_guard lock(session->mutex);
  if (!session->runtime) {
    CT_ASSIGN(artico3::Settings settings, read_settings());
    cotenant_client* client = nullptr;
    if (cotenant_connect(nullptr, &client) != COTENANT_OK)
      return fail(Error{COTENANT_NO_DAEMON, cotenant_last_error()});
    session->runtime = std::make_shared<Runtime>(client, std::move(settings));
    ++session->number;
  }
  if (joined == session->number) return fail(COTENANT_INVALID, "this thread has called it already");
  joined = session->number;
  ++session->users;
  return {};
}

tl::unexpected<Error> not_connected() {
  return fail(COTENANT_NO_DAEMON, "there is no connection; call artico3_init first");
}

Result<void> leave_session() {
  std::shared_ptr<Runtime> last;  // ends outside the lock
  const std::lock_guard lock(session->mutex);
  if (!session->runtime) return not_connected();
  joined = 0;
  if (--session->users == 0) last = std::move(session->runtime);
  return {};
}

int errno_of(cotenant_status status) {
  switch (status) {
    case COTENANT_INVALID:
      return EINVAL;
    case COTENANT_LIMIT:
      return EBUSY;
    case COTENANT_DENIED:
      return EACCES;
    case COTENANT_SYSTEM:
      return ENOMEM;
    default:
      return ENODEV;
  }
}

// Applications seldom look at results, so a failure is printed too. No exception may cross into C.
template <typename Body>
int reported(const char* function, const Body& body) noexcept {
  Result<void> result;
  try {
    result = body();
  } catch (const std::exception& error) {
    result = fail(Error{COTENANT_SYSTEM, error.what()});
  }
  if (result) return 0;
  thread_local std::string latest;  // for a program that tries until it succeeds
  if (latest != result.error().message) {
    latest = result.error().message;
    std::fprintf(stderr, "%s: %s\n", function, latest.c_str());
  }
  return -errno_of(result.error().status);
}

// Gives `body` the runtime, if there is one and none of `pointers` is null.
template <typename Body>
int with_runtime(const char* function, std::initializer_list<const void*> pointers,
                 const Body& body) noexcept {
  return reported(function, [&]() -> Result<void> {
    std::unique_lock lock(session->mutex);
    const std::shared_ptr<Runtime> runtime = session->runtime;
    lock.unlock();
    if (!runtime) return not_connected();
    for (const void* pointer : pointers) {
      if (pointer == nullptr) return fail(COTENANT_INVALID, "it was given a null pointer");
    }
    return body(*runtime);
  });
}

std::uint32_t read_counter(const char* function, Result<std::uint32_t> (Runtime::*read)(SlotIndex),
                           SlotIndex slot) {
  std::uint32_t count = 0;
  with_runtime(function, {}, [&](Runtime& runtime) -> Result<void> {
    CT_ASSIGN(count, (runtime.*read)(slot));
    return {};
  });
  return count;
}

}  // namespace

int artico3_init() { return reported(__func__, join_session); }

int artico3_exit() { return reported(__func__, leave_session); }

int artico3_kernel_create(const char* name, size_t membytes, size_t membanks, size_t regs) {
  return with_runtime(__func__, {name}, [&](Runtime& runtime) -> Result<void> {
    CT_ASSIGN(const artico3::Shape shape, artico3::shape_of(membytes, membanks, regs));
    return runtime.create(name, shape);
  });
}

int artico3_kernel_release(const char* name) {
  return with_runtime(__func__, {name}, [&](Runtime& runtime) { return runtime.release(name); });
}

int artico3_load(const char* name, uint8_t slot, uint8_t tmr, uint8_t dmr, uint8_t force) {
  return with_runtime(__func__, {name}, [&](Runtime& runtime) {
    return runtime.load(name, slot, {tmr, dmr}, force != 0);
  });
}

int artico3_unload(uint8_t slot) {
  return with_runtime(__func__, {}, [&](Runtime& runtime) { return runtime.unload(slot); });
}

void* artico3_alloc(size_t size, const char* kname, const char* pname, enum a3pdir_t dir) {
  void* buffer = nullptr;
  with_runtime(__func__, {kname, pname}, [&](Runtime& runtime) -> Result<void> {
    constexpr std::array kRoles{Role::constant, Role::in, Role::out, Role::inout};
    const auto direction = static_cast<unsigned>(dir);
    if (direction >= kRoles.size())
      return fail(COTENANT_INVALID, "a port is A3_P_C, A3_P_I, A3_P_O or A3_P_IO");
    CT_ASSIGN(buffer, runtime.add_port(kname, pname, kRoles[direction], size));
    return {};
  });
  return buffer;
}

int artico3_free(const char* kname, const char* pname) {
  return with_runtime(__func__, {kname, pname},
                      [&](Runtime& runtime) { return runtime.remove_port(kname, pname); });
}

int artico3_kernel_execute(const char* name, size_t gsize, size_t lsize) {
  return with_runtime(__func__, {name},
                      [&](Runtime& runtime) { return runtime.execute(name, gsize, lsize); });
}

int artico3_kernel_wait(const char* name) {
  return with_runtime(__func__, {name}, [&](Runtime& runtime) { return runtime.wait(name); });
}

int artico3_kernel_reset(const char* name) {
  return with_runtime(__func__, {name}, [&](Runtime& runtime) { return runtime.reset(name); });
}

int artico3_kernel_wcfg(const char* name, uint16_t offset, a3data_t* cfg) {
  return with_runtime(__func__, {name, cfg},
                      [&](Runtime& runtime) { return runtime.write_registers(name, offset, cfg); });
}

int artico3_kernel_rcfg(const char* name, uint16_t offset, a3data_t* cfg) {
  return with_runtime(__func__, {name, cfg},
                      [&](Runtime& runtime) { return runtime.read_registers(name, offset, cfg); });
}

uint32_t artico3_hw_get_pmc_cycles(uint8_t slot) {
  return read_counter(__func__, &Runtime::cycles, slot);
}

uint32_t artico3_hw_get_pmc_errors(uint8_t slot) {
  return read_counter(__func__, &Runtime::take_errors, slot);
}
