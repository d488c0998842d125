// What the jobs of one kernel run on, and how their outputs are checked.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/result.hpp"
#include "core/signature.hpp"
#include "replay/catalog.hpp"
#include "samples/samples.hpp"

namespace ct::replay {

// A kernel's arguments are an endless row of groups, each at a position and holding one of a few
// samples. A job is a stretch of that row, so all jobs can share their inputs.
class Material {
 public:
  // Built-in kernels get generated samples, or MachSuite's own files if `machsuite_folder` is not
  // empty. Other kernels get zeros. The device is the first of `devices` that can run the kernel.
  static Result<Material> make(const KernelEntry& kernel, std::span<const DeviceEntry> devices,
                               const std::string& machsuite_folder, std::uint64_t seed);

  Material(std::string kernel, std::string device, Signature signature,
           std::vector<samples::Sample> samples);

  const std::string& kernel() const { return kernel_; }
  const std::string& device() const { return device_; }
  const std::vector<Parameter>& parameters() const { return signature_.parameters; }
  bool has_reference() const { return !samples_.empty(); }

  // Sizes saturate far beyond any memory, so that they can be added up.
  std::uint64_t bytes(std::size_t parameter, std::uint64_t groups) const;
  std::uint64_t read_bytes(std::uint64_t groups) const { return total_bytes(false, groups); }
  std::uint64_t written_bytes(std::uint64_t groups) const { return total_bytes(true, groups); }

  // Fills the groups from position `first` on: an input with its samples, an output with values
  // that are wrong in every element.
  void fill(std::size_t parameter, std::uint64_t first, std::span<std::byte> memory) const;

  // Describes the first wrong element of an output, if there is one. Needs a reference.
  std::optional<std::string> check(std::size_t parameter, std::uint64_t first,
                                   std::span<const std::byte> memory) const;

 private:
  std::uint64_t total_bytes(bool written, std::uint64_t groups) const;
  std::size_t sample_at(std::uint64_t position) const;

  std::string kernel_;
  std::string device_;
  Signature signature_;
  std::vector<samples::Sample> samples_;
  std::vector<samples::Sample> fillings_;  // the samples, with poison for their outputs
};

}  // namespace ct::replay
