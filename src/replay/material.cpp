#include "replay/material.hpp"

#include <algorithm>
#include <cstring>

#include "core/rng.hpp"
#include "core/text.hpp"
#include "os/file.hpp"

namespace ct::replay {
namespace {

constexpr std::size_t kSamplesPerKernel = 6;
constexpr std::size_t kMaxDataFileBytes = std::size_t{16} << 20U;
constexpr std::uint64_t kSaturatedBytes = std::uint64_t{1} << 50U;

bool contains(const auto& names, std::string_view name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

Result<samples::Sample> read_machsuite(const std::string& folder, const std::string& kernel) {
  const std::string place = folder + "/" + kernel;
  const auto read = [&]() -> Result<samples::Sample> {
    CT_ASSIGN(const std::string input, os::read_file(place + "/input.data", kMaxDataFileBytes));
    CT_ASSIGN(const std::string check, os::read_file(place + "/check.data", kMaxDataFileBytes));
    return samples::parse_machsuite(kernel, input, check);
  };
  return read().map_error([&](Error error) {
    error.message += fmt::format("; put MachSuite's input.data and check.data in {}", place);
    return error;
  });
}

Result<std::vector<samples::Sample>> make_samples(const std::string& kernel, DeviceKind kind,
                                                  const std::string& machsuite_folder,
                                                  std::uint64_t seed) {
  const bool machsuite = contains(samples::machsuite_kernels(), kernel);
  std::vector<samples::Sample> made;
  if (machsuite && !machsuite_folder.empty()) {
    CT_ASSIGN(made.emplace_back(), read_machsuite(machsuite_folder, kernel));
  } else if (machsuite || contains(samples::application_kernels(), kernel) ||
             contains(samples::probe_kernels(), kernel) ||
             contains(samples::accelerator_kernels(), kernel)) {
    Rng rng(seed);
    while (made.size() < kSamplesPerKernel) {
      CT_ASSIGN(made.emplace_back(), samples::generate(kernel, kind, rng.next()));
    }
  }
  return made;
}

Result<void> check_sizes_follow(const KernelEntry& kernel, const Signature& signature) {
  for (const Parameter& parameter : signature.parameters) {
    if (parameter.extent < 0 || signature.extents[parameter.extent].capacity != 0) continue;
    return fail(COTENANT_INVALID,
                "the size of '{}' of {} does not follow from a number of groups; give it a fixed "
                "size or a bound such as [n<=4096], or use `cotenant call`",
                to_string(signature, parameter), kernel.name);
  }
  return {};
}

}  // namespace

Result<Material> Material::make(const KernelEntry& kernel, std::span<const DeviceEntry> devices,
                                const std::string& machsuite_folder, std::uint64_t seed) {
  const auto device = std::find_if(devices.begin(), devices.end(), [&](const DeviceEntry& entry) {
    return contains(kernel.variants, name_of(entry.kind));
  });
  if (device == devices.end()) {
    return fail(COTENANT_NOT_FOUND,
                "the kernel {} runs only on {}; choose such a device, or add a variant with "
                "`cotenant kernel add`",
                kernel.name, join(kernel.variants, " and "));
  }
  CT_ASSIGN(ParameterList list, parse_parameters(kernel.signature));
  std::vector<samples::Sample> made;
  if (kernel.builtin) {
    CT_ASSIGN(made, make_samples(kernel.name, device->kind, machsuite_folder, seed));
  }
  if (made.empty()) CT_TRY(check_sizes_follow(kernel, list.signature));
  return Material(kernel.name, device->name, std::move(list.signature), std::move(made));
}

Material::Material(std::string kernel, std::string device, Signature signature,
                   std::vector<samples::Sample> samples)
    : kernel_(std::move(kernel)),
      device_(std::move(device)),
      signature_(std::move(signature)),
      samples_(std::move(samples)),
      fillings_(samples_) {
  // No fixed pattern is wrong for every answer, but an answer's complement is, in any type.
  for (samples::Sample& filling : fillings_) {
    for (std::size_t i = 0; i < filling.size(); ++i) {
      if (!is_written(parameters()[i].access)) continue;
      for (std::byte& byte : filling[i]) byte = ~byte;
    }
  }
}

std::uint64_t Material::bytes(std::size_t parameter, std::uint64_t groups) const {
  const Parameter& declared = parameters()[parameter];
  if (!is_sliced(declared.access))
    return has_reference() ? samples_[0][parameter].size() : declared.row_bytes();
  const std::uint64_t rows = declared.extent < 0 ? 1 : signature_.extents[declared.extent].capacity;
  const std::uint64_t slice =
      has_reference() ? samples_[0][parameter].size() : rows * declared.row_bytes();
  return groups > kSaturatedBytes / slice ? kSaturatedBytes : groups * slice;
}

std::uint64_t Material::total_bytes(bool written, std::uint64_t groups) const {
  std::uint64_t total = 0;
  for (std::size_t i = 0; i < parameters().size(); ++i) {
    if (is_written(parameters()[i].access) == written) total += bytes(i, groups);
  }
  return total;
}

// Neighbours always differ, and there is no period in which a misplaced chunk could hide.
std::size_t Material::sample_at(std::uint64_t position) const {
  const std::size_t pairs = samples_.size() / 2;
  return pairs == 0 ? 0 : scramble(position) % pairs * 2 + position % 2;
}

void Material::fill(std::size_t parameter, std::uint64_t first, std::span<std::byte> memory) const {
  if (!has_reference()) {
    std::fill(memory.begin(), memory.end(), std::byte{0});
    return;
  }
  for (std::size_t at = 0; at < memory.size(); ++first) {
    const samples::Bytes& slice = fillings_[sample_at(first)][parameter];
    std::memcpy(&memory[at], slice.data(), slice.size());
    at += slice.size();
  }
}

std::optional<std::string> Material::check(std::size_t parameter, std::uint64_t first,
                                           std::span<const std::byte> memory) const {
  const std::size_t slice = bytes(parameter, 1);
  // Rounding makes reals differ from the reference, but alike in every group of one sample, so
  // nearly all groups need only be compared with the last one that passed.
  std::vector<const std::byte*> passed;
  passed.reserve(samples_.size());
  for (const samples::Sample& sample : samples_) passed.push_back(sample[parameter].data());
  for (std::size_t group = 0; group < memory.size() / slice; ++group) {
    const std::size_t sample = sample_at(first + group);
    const std::span<const std::byte> actual = memory.subspan(group * slice, slice);
    if (std::memcmp(actual.data(), passed[sample], slice) == 0) continue;
    const Parameter& declared = parameters()[parameter];
    if (const auto wrong =
            samples::find_mismatch(declared.type, samples_[sample][parameter], actual)) {
      const bool untouched = std::ranges::equal(actual, fillings_[sample][parameter]);
      return fmt::format("output {} of group {} {}", declared.name, group,
                         untouched ? "was never written" : "is wrong: " + *wrong);
    }
    passed[sample] = actual.data();
  }
  return std::nullopt;
}

}  // namespace ct::replay
