// A process's kernels, ports and slots: the ARTICo³ API with Results. artico3.h has the contracts.
//
// Any thread may call anything. COTENANT_NOT_FOUND stands for ENODEV, and COTENANT_LIMIT for EBUSY.
#pragma once

#include <array>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include "artico3/execution.hpp"
#include "fpga/contract.hpp"

namespace ct::artico3 {

struct Settings {
  std::string kernels_folder;
  std::string fpga = "fpga";  // a device's name, or its kind
  std::uint32_t slots = fpga::kMaxFabricSlots;
};

struct Groups {
  std::uint32_t tmr = 0;
  std::uint32_t dmr = 0;
};

class Runtime {
 public:
  // Takes the connection over.
  Runtime(cotenant_client* client, Settings settings);
  ~Runtime();

  Result<void> create(const std::string& name, const Shape& shape);
  Result<void> release(const std::string& name);
  Result<void> load(const std::string& name, SlotIndex slot, Groups groups, bool force);
  Result<void> unload(SlotIndex slot);

  Result<void*> add_port(const std::string& name, const std::string& port, Role role,
                         std::size_t bytes);
  Result<void> remove_port(const std::string& name, const std::string& port);

  // Ends the process if the execution fails later, since the API has no way to say so.
  Result<void> execute(const std::string& name, std::size_t gsize, std::size_t lsize);
  Result<void> wait(const std::string& name);

  Result<void> reset(const std::string& name);
  Result<void> write_registers(const std::string& name, std::uint32_t index,
                               const std::uint32_t* values);
  Result<void> read_registers(const std::string& name, std::uint32_t index, std::uint32_t* values);
  Result<std::uint32_t> cycles(SlotIndex slot);
  Result<std::uint32_t> take_errors(SlotIndex slot);

 private:
  using Lock = std::unique_lock<std::mutex>;

  struct Kernel {
    Shape shape;
    std::vector<Port> ports;         // in the order of their banks
    std::optional<Program> program;  // from its first load
    bool owes_constants = true;

    std::thread delegate;  // runs the latest execution
    std::uint64_t started = 0;
    std::uint64_t finished = 0;
    std::uint64_t awaited = 0;
    bool in_wave = false;       // its instances are then the delegate's, which holds no lock
    std::uint32_t waiters = 0;  // for the end of that wave, and the next waits for them

    bool is_running() const { return finished != started; }
  };

  struct Slot {
    std::shared_ptr<Kernel> kernel;
    Groups groups;
    std::unique_ptr<Instance> instance;
  };

  Result<std::shared_ptr<Kernel>> find(const std::string& name) const;
  Result<std::shared_ptr<Kernel>> find_idle(Lock& lock, const std::string& name);
  Result<std::vector<Accelerator>> reach_accelerators(Lock& lock, const std::string& name);
  Result<Instance*> reach_instance(Lock& lock, SlotIndex slot);
  Result<void> check_slot(SlotIndex slot) const;
  Result<void> read_program(const std::string& name, Kernel& kernel) const;
  std::vector<Accelerator> accelerators_of(const Kernel& kernel) const;

  void await_wave(Lock& lock, Kernel& kernel);
  void await_change_of(Lock& lock, SlotIndex slot, const Kernel* successor);
  void run_waves(Kernel& kernel, Execution execution);

  const std::unique_ptr<cotenant_client, void (*)(cotenant_client*)> client_;
  const Settings settings_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::string, std::shared_ptr<Kernel>> kernels_;
  std::array<Slot, fpga::kMaxFabricSlots> slots_;
  std::uint32_t loaders_ = 0;  // waiting for the end of every wave, and all next ones for them
  bool closing_ = false;
};

}  // namespace ct::artico3
