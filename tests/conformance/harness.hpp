// Drives a Device as a worker would. A kind of device joins the suite by instantiating Conformance
// with a Target.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <deque>
#include <functional>
#include <ostream>
#include <stdexcept>
#include <string>
#include <vector>

#include "device/device.hpp"
#include "os/memory.hpp"

namespace ct {

// kernels.cu, and that built for the CPU.
std::string_view conformance_source();
std::string_view conformance_shared_object();

}  // namespace ct

namespace ct::conformance {

inline constexpr std::uint32_t kSlots = 3;

// What sets an FPGA apart. The suite asks everything of a target that leaves these alone.
struct Capabilities {
  std::uint32_t fewest_slots = 1;
  std::size_t bank_words = SIZE_MAX;    // the most that `blend` takes of one argument in a group
  std::uint64_t many_groups = 150'001;  // more than one launch of a GPU takes
  std::vector<std::string> builtins;    // if it has only some

  // Where built-in kernels are not part of the device: the code that stands for one.
  Result<std::string> (*builtin_code)(std::string_view name) = nullptr;

  // Where a kernel's declaration is not bound to its code by name: one of `ghost`, with no code.
  std::string (*ghost)() = nullptr;

  bool has_builtin(std::string_view name) const {
    return builtins.empty() || std::ranges::count(builtins, name) != 0;
  }
};

struct Target {
  std::string name;
  Result<std::unique_ptr<Device>> (*open)(std::uint32_t slots);
  // That kernel of kernels.cu, with or without the others, in the form that the device loads.
  Result<std::string> (*code)(std::string_view kernel);
  DeviceKind variants;                     // whose variants of the built-in kernels it runs
  std::string (*why_missing)() = nullptr;  // for real hardware: a reason to skip, or nothing
  Capabilities can;
};

inline void PrintTo(const Target& target, std::ostream* out) { *out << target.name; }

// The value. An error ends the test, with its message.
template <typename T>
T must(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

template <typename T>
Error error_of(const Result<T>& result) {
  return result ? Error{COTENANT_OK, "no error"} : result.error();
}

// Part of some attached memory.
struct Arg {
  Memory* memory;
  std::byte* host;  // of the part
  std::uint64_t offset;
  std::uint64_t bytes;

  Arg slice(std::uint64_t first_byte, std::uint64_t size) const {
    return {memory, host + first_byte, offset + first_byte, size};
  }

  template <typename T>
  std::vector<T> read() const {
    const auto* first = reinterpret_cast<const T*>(host);
    return {first, first + bytes / sizeof(T)};
  }
};

using Words = std::vector<std::uint32_t>;

Words random_words(std::size_t count, std::uint64_t seed);

// Lays the arguments out. With `groups` 0, their sizes decide.
Work make_work(LoadedKernel& kernel, const std::vector<Arg>& args, std::uint64_t groups = 0);

// Binds `work`, then claims chunks of up to `chunk_groups` from `next` until none is left, with as
// many outstanding as the slot allows.
Result<std::vector<Completion>> drive(Slot& slot, const Work& work,
                                      std::atomic<std::uint64_t>& next, std::uint64_t chunk_groups);
Result<std::vector<Completion>> drive(Slot& slot, const Work& work,
                                      std::uint64_t chunk_groups = kMaxGroups);

class Conformance : public testing::TestWithParam<Target> {
 protected:
  void SetUp() override;

  // Replaces the device. It must come before anything is loaded or attached.
  void reopen(std::uint32_t slots);
  Device& device() const { return *device_; }

  // What these return lives until the test ends.
  LoadedKernel& load(const std::string& name);
  LoadedKernel& load_builtin(const std::string& name);
  LoadedKernel& load_code(const KernelImage& image);
  Arg zeros(std::uint64_t bytes, Residence residence = Residence::host);

  template <typename T>
  Arg holding(const std::vector<T>& values, Residence residence = Residence::host) {
    const Arg arg = zeros(values.size() * sizeof(T), residence);
    std::memcpy(arg.host, values.data(), arg.bytes);
    must(arg.memory->upload());
    return arg;
  }

  // Opens the first `slots` slots, each in a thread of its own, and runs `body` on all at once.
  void on_slots(std::uint32_t slots, const std::function<void(Slot&, SlotIndex)>& body) const;

  // Runs a whole job, whose groups must all succeed.
  void run(const Work& work, std::uint32_t slots = 1,
           std::uint64_t chunk_groups = kMaxGroups) const;

 private:
  std::unique_ptr<Device> device_;
  std::vector<os::Mapping> mappings_;
  std::vector<std::unique_ptr<Memory>> memories_;
  std::vector<std::unique_ptr<LoadedKernel>> kernels_;
};

// What holds for devices with memory of their own, and with faults that take the whole device.
class GpuConformance : public Conformance {};

}  // namespace ct::conformance
