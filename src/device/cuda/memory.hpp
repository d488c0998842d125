// A client's memory, as the card sees it.
#pragma once

#include <memory>
#include <mutex>
#include <span>

#include "device/cuda/card.hpp"
#include "device/device.hpp"

namespace ct::cuda {

class GpuMemory final : public Memory {
 public:
  // `stream` carries uploads and downloads, and belongs to no slot.
  static Result<std::unique_ptr<Memory>> attach(const Card& card, StreamHandle stream,
                                                std::span<std::byte> host, Residence residence);

  GpuMemory(const Card& card, StreamHandle stream, std::span<std::byte> host, Allocation copy)
      : card_(card), stream_(stream), host_(host), copy_(std::move(copy)) {}
  ~GpuMemory() override;

  Result<void> upload() override;
  Result<void> download() override;

  std::byte* host() const { return host_.data(); }
  Address copy() const { return copy_.address(); }  // 0 unless it stays on the card

  // Lets the copy engines reach the host memory directly. That commits all its pages, and undoing
  // it waits for every slot, so it is put off until a large transfer needs it. If it fails, the
  // driver copies through buffers of its own, more slowly.
  void pin();

 private:
  const Card& card_;
  StreamHandle stream_;
  std::span<std::byte> host_;
  Allocation copy_;
  std::once_flag pinning_;
  bool pinned_ = false;
};

}  // namespace ct::cuda
