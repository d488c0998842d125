#include <algorithm>
#include <array>
#include <map>

#include "core/text.hpp"
#include "device/cuda/cuda.hpp"
#include "device/cuda/kernel.hpp"
#include "device/cuda/memory.hpp"
#include "device/cuda/mover.hpp"
#include "device/cuda/slot.hpp"
#include "kernels/builtin.hpp"

namespace ct::cuda {
namespace {

// The bus moves this much in about a millisecond, which is as long as a chunk should take.
constexpr std::uint64_t kMaxStagingBytes = std::uint64_t{64} << 20U;
constexpr std::uint64_t kMinStagingBytes = std::uint64_t{1} << 20U;
constexpr std::uint64_t kStagingShareOfCard = 32;

using Programs = std::map<std::string, Program>;

Result<Programs> load_all(const Card& card, const std::string& ptx) {
  CT_ASSIGN(const auto module, Module::load(card, ptx));
  CT_ASSIGN(const auto declarations, find_declarations(ptx));
  Programs programs;
  for (const Declaration& declaration : declarations) {
    CT_ASSIGN(programs[declaration.name], Program::find(card, module, declaration));
  }
  return programs;
}

// The embedded PTX may be missing, newer than the driver, or for newer GPUs than this one.
Result<Programs> load_builtins(const Card& card, int compute_capability) {
  std::string refusal;
  if (!builtin_cuda_ptx().empty()) {
    auto programs = load_all(card, std::string(builtin_cuda_ptx()));
    if (programs || programs.error().status == COTENANT_DEVICE_LOST) return programs;
    refusal = "\nThe precompiled ones were refused: " + programs.error().message;
  }
  return compile_to_ptx(builtin_cuda_source(), "builtin.cu", compute_capability)
      .and_then([&](const std::string& ptx) { return load_all(card, ptx); })
      .map_error([&](const Error& error) {
        return Error{error.status,
                     "the built-in kernels cannot run on this GPU: " + error.message + refusal};
      });
}

// As nvidia-smi -L prints it.
std::string name_for_nvml(const Uuid& uuid) {
  std::string text = "GPU";
  for (std::size_t i = 0; i < uuid.size(); ++i) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    text += fmt::format("{:02x}", uuid[i]);
  }
  return text;
}

Result<DeviceInfo> describe(const Card& card, const Split& split) {
  constexpr std::string_view action = "describe the GPU";
  const Driver& driver = card.driver;
  std::array<char, 256> name{};
  CT_TRY(driver.check(driver.device_name(name.data(), name.size() - 1, card.device), action));
  std::size_t bytes = 0;
  CT_TRY(driver.check(driver.device_memory(&bytes, card.device), action));
  Uuid uuid{};
  CT_TRY(driver.check(driver.device_uuid(&uuid, card.device), action));
  CT_ASSIGN(const int major, card.attribute(kAttributeCapabilityMajor));
  CT_ASSIGN(const int minor, card.attribute(kAttributeCapabilityMinor));
  return DeviceInfo{.kind = DeviceKind::cuda,
                    .slots = static_cast<std::uint32_t>(split.partitions.size()),
                    .model = name.data(),
                    .slot_description = split.description,
                    .memory_bytes = bytes,
                    .compute_capability = 10 * major + minor,
                    .uuid = name_for_nvml(uuid)};
}

class Gpu final : public Device {
 public:
  explicit Gpu(std::unique_ptr<Card> card) : card_(std::move(card)) {}

  Result<void> prepare(std::uint32_t slots) {
    CT_ASSIGN(split_, split_card(*card_, slots));
    CT_ASSIGN(info_, describe(*card_, split_));
    CT_ASSIGN(transfers_, card_->create_stream());
    CT_ASSIGN(mover_module_, Module::load(*card_, kMoverPtx));
    CT_ASSIGN(mover_, mover_module_->find(kMoverSymbol));
    // All now, since loading code later would stall whichever slots are running. Users' own PTX
    // still works if this fails.
    builtins_ = load_builtins(*card_, info_.compute_capability);
    return {};
  }

  const DeviceInfo& info() const override { return info_; }

  Result<std::unique_ptr<LoadedKernel>> load(const KernelImage& image) override {
    CT_ASSIGN(Program program, image.code.empty() ? builtin(image.name) : compile(image));
    return std::make_unique<GpuKernel>(std::move(program), info_.slots);
  }

  Result<std::unique_ptr<Memory>> attach(std::span<std::byte> memory,
                                         Residence residence) override {
    return GpuMemory::attach(*card_, transfers_.get(), memory, residence);
  }

  Result<std::unique_ptr<Slot>> open(SlotIndex slot) override {
    if (slot >= info_.slots) {
      return fail(COTENANT_INVALID, "there is no slot {}; this GPU has {}", slot, info_.slots);
    }
    const std::uint64_t staging_bytes = std::clamp(
        info_.memory_bytes / kStagingShareOfCard / info_.slots, kMinStagingBytes, kMaxStagingBytes);
    return open_slot(*card_, split_.partitions[slot], {slot, mover_, staging_bytes});
  }

 private:
  Result<Program> builtin(const std::string& name) const {
    CT_TRY(builtins_);
    const auto found = builtins_->find(name);
    if (found != builtins_->end()) return found->second;
    return fail(COTENANT_NOT_FOUND, "there is no built-in kernel '{}'; see `cotenant kernel list`",
                printable(name));
  }

  Result<Program> compile(const KernelImage& image) const {
    CT_ASSIGN(const DeviceKind kind, kind_of_code(image.code));
    if (kind != DeviceKind::cuda) {
      return fail(COTENANT_INVALID,
                  "kernel '{}' is a shared object; a GPU needs CUDA source or PTX",
                  printable(image.name));
    }
    CT_ASSIGN(Declaration declaration, find_declaration(image.code, image.name));
    CT_ASSIGN(auto module, Module::load(*card_, image.code));
    return Program::find(*card_, std::move(module), std::move(declaration));
  }

  std::unique_ptr<Card> card_;
  Split split_;
  DeviceInfo info_;
  Owned<StreamHandle> transfers_;
  std::shared_ptr<const Module> mover_module_;
  FunctionHandle mover_ = nullptr;
  Result<Programs> builtins_;
};

}  // namespace

Result<std::unique_ptr<Device>> open_device(int ordinal, std::uint32_t slots) {
  CT_ASSIGN(auto card, Card::open(ordinal));
  auto gpu = std::make_unique<Gpu>(std::move(card));
  CT_TRY(gpu->prepare(slots));
  return gpu;
}

}  // namespace ct::cuda
