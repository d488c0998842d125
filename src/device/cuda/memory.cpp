#include "device/cuda/memory.hpp"

#include "os/memory.hpp"

namespace ct::cuda {

Result<std::unique_ptr<Memory>> GpuMemory::attach(const Card& card, StreamHandle stream,
                                                  std::span<std::byte> host, Residence residence) {
  Allocation copy;
  if (residence == Residence::device) {
    CT_ASSIGN(copy, Allocation::on_card(card, host.size(), "a buffer"));
  }
  auto memory = std::make_unique<GpuMemory>(card, stream, host, std::move(copy));
  CT_TRY(memory->upload());
  return memory;
}

GpuMemory::~GpuMemory() {
  if (!pinned_) return;
  const Current current = card_.enter();
  card_.driver.host_unregister(host_.data());
}

void GpuMemory::pin() {
  std::call_once(pinning_, [this] {
    // Pinned pages cannot be reclaimed, so one buffer may not take most of the machine.
    if (host_.size() > os::physical_memory_bytes() / 4) return;
    const Current current = card_.enter();
    pinned_ = card_.driver.host_register(host_.data(), host_.size(), kHostPortable) == kSuccess;
  });
}

Result<void> GpuMemory::upload() {
  if (copy() == 0) return {};
  constexpr std::string_view action = "copy a buffer to the GPU";
  pin();
  const Driver& driver = card_.driver;
  const Current current = card_.enter();
  CT_TRY(driver.check(driver.copy_up(copy(), host(), host_.size(), stream_), action));
  return driver.check(driver.stream_wait(stream_), action);
}

Result<void> GpuMemory::download() {
  if (copy() == 0) return {};
  constexpr std::string_view action = "copy a buffer from the GPU";
  const Driver& driver = card_.driver;
  const Current current = card_.enter();
  CT_TRY(driver.check(driver.copy_down(host(), copy(), host_.size(), stream_), action));
  return driver.check(driver.stream_wait(stream_), action);
}

}  // namespace ct::cuda
