#include "core/text.hpp"
#include "device/fpga/call.hpp"
#include "device/fpga/fpga.hpp"
#include "device/fpga/monitor.hpp"
#include "device/fpga/prefetcher.hpp"
#include "device/fpga/requests.hpp"
#include "device/fpga/slot.hpp"
#include "device/fpga/stream_requests.hpp"

namespace ct::fpga {
namespace {

class FpgaDevice final : public Device {
 public:
  explicit FpgaDevice(std::shared_ptr<Fabric> fabric)
      : fabric_(std::move(fabric)),
        loader_(fabric_->reconfiguration()),
        residency_(*fabric_),
        prefetcher_(residency_) {}

  Result<void> take_over() {
    CT_TRY(residency_.shuffler().take_over());
    const FabricInfo& fabric = fabric_->info();
    info_ = {.kind = DeviceKind::fpga,
             .slots = residency_.shuffler().slots(),
             .model = fabric.model,
             .slot_description =
                 fabric.simulated ? "a simulated reconfigurable region" : "a reconfigurable region",
             .simulated = fabric.simulated};
    return {};
  }

  const DeviceInfo& info() const override { return info_; }

  Result<std::unique_ptr<LoadedKernel>> load(const KernelImage& image) override {
    return loader_.load(image, info_.slots);
  }

  Result<std::unique_ptr<Memory>> attach(std::span<std::byte> memory,
                                         Residence /*residence*/) override {
    return std::make_unique<AttachedMemory>(memory.data());
  }

  Result<std::unique_ptr<Slot>> open(SlotIndex slot) override {
    return open_slot(residency_, slot);
  }

  bool votes() const override { return true; }

  void prefetch(LoadedKernel& kernel, SlotIndex slot, bool is_free) override {
    if (slot < info_.slots) prefetcher_.hint(program_of(kernel), slot, is_free);
  }

  Result<std::string> answer(std::string_view request,
                             std::span<LoadedKernel* const> kernels) override {
    const std::string_view subject = take_word(request);
    if (subject == "status") return answer_status(residency_);
    if (subject == "monitor") return monitor_.answer(request, info_.slots);
    if (subject == "fault") return answer_fault(residency_, request);
    if (subject == "abandon") return answer_abandon(residency_, request);
    if (subject == "stream") return streams_.answer(request, kernels);
    if (subject == "test") {
      // A board has no built-in design to run.
      const auto probe = load({"empty", ""});
      return answer_test(residency_, request, probe ? probe->get() : nullptr);
    }
    return fail(COTENANT_INVALID, "an FPGA takes no request '{}'", printable(subject));
  }

 private:
  std::shared_ptr<Fabric> fabric_;
  KernelLoader loader_;
  Residency residency_;
  Prefetcher prefetcher_;
  StreamRequests streams_{residency_};
  Monitor monitor_{*fabric_};
  DeviceInfo info_;
};

}  // namespace

Result<std::unique_ptr<Device>> open_device(std::shared_ptr<Fabric> fabric) {
  auto device = std::make_unique<FpgaDevice>(std::move(fabric));
  CT_TRY(device->take_over());
  return device;
}

}  // namespace ct::fpga
