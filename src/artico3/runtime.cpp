#include "artico3/runtime.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <tuple>

#include "core/kernel_image.hpp"
#include "core/text.hpp"
#include "os/file.hpp"

namespace ct::artico3 {
namespace {

constexpr std::uint32_t kMaxGroup = 15;

// The original's buffers are whole pages in its daemon form, which hides small overruns.
constexpr std::size_t kBufferSlackBytes = 4096;

auto about(const std::string& name) {
  return [&name](Error error) {
    error.message = fmt::format("kernel '{}': {}", printable(name), error.message);
    return error;
  };
}

Result<void> check_register(std::uint32_t index) {
  if (index <= fpga::kMaxKernelRegisters) return {};
  return fail(COTENANT_INVALID, "there is no register {}; give an index up to {}, not an address",
              index, fpga::kMaxKernelRegisters);
}

tl::unexpected<Error> not_loaded(const std::string& name) {
  return fail(COTENANT_NOT_FOUND, "kernel '{}' is in no slot; call artico3_load first",
              printable(name));
}

// The program's signals are for its own threads.
template <typename Body>
std::thread start_without_signals(Body body) {
  struct Blocked {
    Blocked() {
      sigset_t all;
      sigfillset(&all);
      ::pthread_sigmask(SIG_SETMASK, &all, &before);
    }
    ~Blocked() { ::pthread_sigmask(SIG_SETMASK, &before, nullptr); }
    sigset_t before{};
  } const blocked;
  return std::thread(std::move(body));
}

// Other threads are running, so nothing may be destroyed.
[[noreturn]] void end_program(const Error& error) {
  std::fflush(stdout);
  fmt::print(stderr, "artico3: {}\nartico3: the program ends, as its results would be wrong\n",
             error.message);
  std::_Exit(EXIT_FAILURE);
}

}  // namespace

Runtime::Runtime(cotenant_client* client, Settings settings)
    : client_(client, cotenant_disconnect), settings_(std::move(settings)) {}

Runtime::~Runtime() {
  {
    const Lock lock(mutex_);
    closing_ = true;
  }
  for (const auto& [name, kernel] : kernels_) {
    if (kernel->delegate.joinable()) kernel->delegate.join();
  }
}

Result<std::shared_ptr<Runtime::Kernel>> Runtime::find(const std::string& name) const {
  if (const auto found = kernels_.find(name); found != kernels_.end()) return found->second;
  return fail(COTENANT_NOT_FOUND, "there is no kernel '{}'; call artico3_kernel_create first",
              printable(name));
}

// Once its execution has ended, whether or not that has been waited for.
Result<std::shared_ptr<Runtime::Kernel>> Runtime::find_idle(Lock& lock, const std::string& name) {
  while (true) {
    auto kernel = find(name);
    if (!kernel || !(*kernel)->is_running()) return kernel;
    changed_.wait(lock);
  }
}

Result<void> Runtime::check_slot(SlotIndex slot) const {
  if (slot < settings_.slots) return {};
  return fail(COTENANT_NOT_FOUND, "there is no slot {}; use 0 to {}", slot, settings_.slots - 1);
}

std::vector<Accelerator> Runtime::accelerators_of(const Kernel& kernel) const {
  std::map<std::uint32_t, Accelerator> ranked;
  for (SlotIndex index = 0; index < slots_.size(); ++index) {
    const auto& [holder, groups, instance] = slots_[index];
    if (holder.get() != &kernel) continue;
    const std::uint32_t rank = groups.tmr != 0   ? groups.tmr
                               : groups.dmr != 0 ? kMaxGroup + groups.dmr
                                                 : 2 * kMaxGroup + 1 + index;
    ranked[rank].push_back(instance.get());
  }
  std::vector<Accelerator> accelerators;
  accelerators.reserve(ranked.size());
  for (auto& [rank, members] : ranked) accelerators.push_back(std::move(members));
  return accelerators;
}

void Runtime::await_wave(Lock& lock, Kernel& kernel) {
  if (!kernel.in_wave) return;
  ++kernel.waiters;
  changed_.wait(lock, [&] { return !kernel.in_wave; });
  --kernel.waiters;
  changed_.notify_all();
}

// Returns with no wave under way. An execution that would lose its last slot first runs to its end.
void Runtime::await_change_of(Lock& lock, SlotIndex slot, const Kernel* successor) {
  const auto would_strand = [&] {
    const std::shared_ptr<Kernel>& holder = slots_[slot].kernel;
    return holder && holder.get() != successor && holder->is_running() &&
           std::ranges::count(slots_, holder, &Slot::kernel) == 1;
  };
  const auto in_wave = [](const auto& entry) { return entry.second->in_wave; };
  do {
    changed_.wait(lock, [&] { return !would_strand(); });
    ++loaders_;
    changed_.wait(lock, [&] { return std::ranges::none_of(kernels_, in_wave); });
    --loaders_;
    changed_.notify_all();
  } while (would_strand());
}

Result<void> Runtime::create(const std::string& name, const Shape& shape) {
  const Lock lock(mutex_);
  if (kernels_.contains(name)) {
    return fail(COTENANT_INVALID, "there is a kernel '{}' already; release it first",
                printable(name));
  }
  if (kernels_.size() == fpga::kMaxKernelId) {
    return fail(COTENANT_LIMIT, "there are {} kernels already; release one", fpga::kMaxKernelId);
  }
  kernels_.emplace(name, std::make_shared<Kernel>(Kernel{.shape = shape}));
  return {};
}

Result<void> Runtime::release(const std::string& name) {
  Lock lock(mutex_);
  CT_ASSIGN(const auto kernel, find_idle(lock, name));
  if (kernel->delegate.joinable()) kernel->delegate.join();
  for (Slot& slot : slots_) {
    if (slot.kernel == kernel) slot = {};
  }
  kernels_.erase(name);
  return {};
}

Result<void> Runtime::read_program(const std::string& name, Kernel& kernel) const {
  const std::string lower = to_lower(name);
  const std::string path = settings_.kernels_folder + "/" + lower;
  if (!is_identifier(lower) || ::access(path.c_str(), F_OK) != 0) {
    return fail(COTENANT_NOT_FOUND,
                "it is not among those built in {}; build.cfg needs a section [A3Kernel@{}]",
                settings_.kernels_folder, printable(name));
  }
  CT_ASSIGN(std::string image, os::read_file(path, kMaxImageBytes));
  CT_ASSIGN(Code code, parse_code(lower, std::move(image)));
  CT_ASSIGN(const Shape slot, fit_slot(code, kernel.shape));
  kernel.program = Program{std::move(code), slot};
  return {};
}

Result<void> Runtime::load(const std::string& name, SlotIndex slot, Groups groups, bool force) {
  CT_TRY(check_slot(slot));
  Lock lock(mutex_);
  CT_ASSIGN(const auto wanted, find(name));
  if (groups.tmr != 0 && groups.dmr != 0)
    return fail(COTENANT_INVALID, "a slot cannot be in a TMR and a DMR group; make one of them 0");
  if (groups.tmr > kMaxGroup || groups.dmr > kMaxGroup)
    return fail(COTENANT_INVALID, "groups are numbered 1 to {}, and 0 means none", kMaxGroup);
  await_change_of(lock, slot, wanted.get());
  CT_ASSIGN(const auto kernel, find(name));
  if (!kernel->program) CT_TRY(read_program(name, *kernel).map_error(about(name)));

  Slot& place = slots_[slot];
  if (force || place.kernel != kernel) {
    const Program& program = *kernel->program;
    CT_ASSIGN(place.instance, Instance::load(client_.get(), program.code, program.slot,
                                             program.code.on_fpga ? settings_.fpga : "cpu"));
  }
  place.kernel = kernel;
  place.groups = groups;
  kernel->owes_constants = true;
  return {};
}

Result<void> Runtime::unload(SlotIndex slot) {
  CT_TRY(check_slot(slot));
  Lock lock(mutex_);
  await_change_of(lock, slot, nullptr);
  slots_[slot] = {};
  return {};
}

Result<void*> Runtime::add_port(const std::string& name, const std::string& port, Role role,
                                std::size_t bytes) {
  Lock lock(mutex_);
  CT_ASSIGN(const auto kernel, find_idle(lock, name));
  std::vector<Port>& ports = kernel->ports;
  if (std::ranges::count(ports, port, &Port::name) > 0) {
    return fail(COTENANT_INVALID, "kernel '{}' has a port '{}' already; free it first",
                printable(name), printable(port));
  }
  if (ports.size() == kernel->shape.banks) {
    return fail(COTENANT_LIMIT, "kernel '{}' has no bank left for port '{}'; create it with more",
                printable(name), printable(port));
  }
  void* const buffer = bytes > PTRDIFF_MAX ? nullptr : std::calloc(bytes + kBufferSlackBytes, 1);
  if (buffer == nullptr) {
    return fail(COTENANT_SYSTEM, "there is no memory for the {} of port '{}'", format_bytes(bytes),
                printable(port));
  }
  ports.push_back({role, port, {static_cast<std::uint32_t*>(buffer), bytes / 4}});
  std::ranges::sort(ports, {}, [](const Port& each) { return std::tie(each.role, each.name); });
  if (role == Role::constant) kernel->owes_constants = true;
  return buffer;
}

Result<void> Runtime::remove_port(const std::string& name, const std::string& port) {
  Lock lock(mutex_);
  CT_ASSIGN(const auto kernel, find_idle(lock, name));
  const auto found = std::ranges::find(kernel->ports, port, &Port::name);
  if (found == kernel->ports.end()) {
    return fail(COTENANT_NOT_FOUND, "kernel '{}' has no port '{}'", printable(name),
                printable(port));
  }
  std::free(found->words.data());
  kernel->ports.erase(found);
  return {};
}

Result<void> Runtime::execute(const std::string& name, std::size_t gsize, std::size_t lsize) {
  Lock lock(mutex_);
  changed_.wait(lock, [&] { return loaders_ == 0; });
  CT_ASSIGN(const auto kernel, find(name));
  if (kernel->awaited != kernel->started) {
    return fail(COTENANT_LIMIT, "kernel '{}' has been started; call artico3_kernel_wait first",
                printable(name));
  }
  if (lsize == 0 || gsize % lsize != 0) {
    return fail(COTENANT_INVALID, "gsize {} and lsize {} make no whole number of rounds", gsize,
                lsize);
  }
  if (accelerators_of(*kernel).empty()) return not_loaded(name);
  CT_ASSIGN(Execution execution,
            Execution::plan(*kernel->program, kernel->shape, kernel->ports, gsize / lsize)
                .map_error(about(name)));
  if (kernel->delegate.joinable()) kernel->delegate.join();
  kernel->delegate =
      start_without_signals([this, &runs = *kernel, planned = std::move(execution)]() mutable {
        run_waves(runs, std::move(planned));
      });
  ++kernel->started;
  // From now, so that the first batch finds the slots and registers as they are at this call.
  kernel->in_wave = true;
  return {};
}

void Runtime::run_waves(Kernel& kernel, Execution execution) {
  Lock lock(mutex_);
  while (!execution.done()) {
    kernel.in_wave = true;
    const std::vector<Accelerator> accelerators = accelerators_of(kernel);
    const bool sends_constants = std::exchange(kernel.owes_constants, false);
    lock.unlock();
    if (const auto ran = execution.run_wave(accelerators, sends_constants); !ran)
      end_program(ran.error());
    lock.lock();
    if (execution.done() || closing_) break;
    kernel.in_wave = false;
    changed_.notify_all();
    changed_.wait(lock, [&] { return loaders_ == 0 && kernel.waiters == 0; });
  }
  kernel.in_wave = false;
  ++kernel.finished;
  changed_.notify_all();
}

Result<void> Runtime::wait(const std::string& name) {
  Lock lock(mutex_);
  CT_ASSIGN(const auto kernel, find(name));
  const std::uint64_t latest = kernel->started;
  if (kernel->awaited == latest) {
    return fail(COTENANT_INVALID,
                "kernel '{}' has nothing to wait for; call artico3_kernel_execute first",
                printable(name));
  }
  changed_.wait(lock, [&] { return kernel->finished >= latest; });
  kernel->awaited = std::max(kernel->awaited, latest);
  return {};
}

// Between two of its waves.
Result<std::vector<Accelerator>> Runtime::reach_accelerators(Lock& lock, const std::string& name) {
  CT_ASSIGN(const auto kernel, find(name));
  await_wave(lock, *kernel);
  return accelerators_of(*kernel);
}

Result<void> Runtime::reset(const std::string& name) {
  Lock lock(mutex_);
  CT_ASSIGN(const auto accelerators, reach_accelerators(lock, name));
  for (const Accelerator& members : accelerators) {
    for (Instance* member : members) member->reset();
  }
  return {};
}

Result<void> Runtime::write_registers(const std::string& name, std::uint32_t index,
                                      const std::uint32_t* values) {
  Lock lock(mutex_);
  CT_ASSIGN(const auto accelerators, reach_accelerators(lock, name));
  CT_TRY(check_register(index));
  if (accelerators.empty()) return not_loaded(name);
  for (std::size_t k = 0; k < accelerators.size(); ++k) {
    for (Instance* member : accelerators[k]) member->write_register(index, values[k]);
  }
  return {};
}

Result<void> Runtime::read_registers(const std::string& name, std::uint32_t index,
                                     std::uint32_t* values) {
  Lock lock(mutex_);
  CT_ASSIGN(const auto accelerators, reach_accelerators(lock, name));
  CT_TRY(check_register(index));
  if (accelerators.empty()) return not_loaded(name);
  for (std::size_t k = 0; k < accelerators.size(); ++k) {
    values[k] = read_voted(accelerators[k],
                           [&](const Instance& member) { return member.read_register(index); });
  }
  return {};
}

// Between two of its waves; null if the slot is empty.
Result<Instance*> Runtime::reach_instance(Lock& lock, SlotIndex slot) {
  CT_TRY(check_slot(slot));
  for (auto holder = slots_[slot].kernel; holder && holder->in_wave; holder = slots_[slot].kernel)
    await_wave(lock, *holder);
  return slots_[slot].instance.get();
}

Result<std::uint32_t> Runtime::cycles(SlotIndex slot) {
  Lock lock(mutex_);
  CT_ASSIGN(const Instance* instance, reach_instance(lock, slot));
  return instance == nullptr ? 0 : instance->cycles();
}

Result<std::uint32_t> Runtime::take_errors(SlotIndex slot) {
  Lock lock(mutex_);
  CT_ASSIGN(Instance * instance, reach_instance(lock, slot));
  return instance == nullptr ? 0 : std::exchange(instance->errors, 0);
}

}  // namespace ct::artico3
