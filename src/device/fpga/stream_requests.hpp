// The subject `stream` of Device::answer. Only the daemon asks, and only of slots that it has
// leased.
//
//   connect SLOT...     with a kernel for each; JSON with the address and the interface
//   disconnect SLOT...  also of slots that are not connected
//   counters SLOT...    JSON
#pragma once

#include <mutex>

#include "device/fpga/residency.hpp"
#include "device/fpga/stream_bridge.hpp"

namespace ct::fpga {

class StreamRequests {
 public:
  explicit StreamRequests(Residency& residency)
      : residency_(residency), fabric_(residency.fabric()) {}

  // `words` are those after the subject.
  Result<std::string> answer(std::string_view words, std::span<LoadedKernel* const> kernels);

 private:
  Result<std::vector<SlotIndex>> parse_slots(std::string_view words) const;
  Result<void> open_bridge();
  Result<std::string> connect(std::span<const SlotIndex> slots,
                              std::span<LoadedKernel* const> kernels);
  Result<void> disconnect(std::span<const SlotIndex> slots);
  Result<std::string> counters(std::span<const SlotIndex> slots);

  Residency& residency_;
  Fabric& fabric_;
  std::mutex mutex_;
  std::unique_ptr<StreamBridge> bridge_;  // from the first connection on
};

}  // namespace ct::fpga
