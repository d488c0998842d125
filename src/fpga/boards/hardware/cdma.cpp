#include "fpga/boards/hardware/cdma.hpp"

#include <fcntl.h>

#include <atomic>
#include <cstring>

#include "core/text.hpp"
#include "formats/quantity.hpp"

namespace ct::fpga {
namespace {
namespace cdma {

constexpr std::uint32_t kControl = 0x00;
constexpr std::uint32_t kStatus = 0x04;
constexpr std::uint32_t kSource = 0x18;  // a low word and a high one
constexpr std::uint32_t kDestination = 0x20;
constexpr std::uint32_t kBytes = 0x28;  // writing it starts the transfer

constexpr std::uint32_t kReset = 1U << 2U;
constexpr std::uint32_t kIdle = 1U << 1U;
constexpr std::uint32_t kSlaveError = 1U << 5U;
constexpr std::uint32_t kDecodeError = 1U << 6U;
constexpr std::uint32_t kErrors = 1U << 4U | kSlaveError | kDecodeError;

// Without its realignment engine, both addresses must be at the same place in a beat of its bus.
constexpr std::size_t kWidestBeat = 128;

constexpr std::uint64_t kLeastBuffer = 4096;
constexpr std::uint64_t kMostBuffer = (1U << 20U) + 4096;

// Orders accesses to the buffer and to the registers. On ARM, C++'s fences order them only as other
// cores see them.
void order_with_device() {
#if defined(__aarch64__) || defined(__arm__)
  asm volatile("dsb sy" : : : "memory");
#else
  std::atomic_thread_fence(std::memory_order_seq_cst);
#endif
}

}  // namespace cdma

class Cdma final : public Mover {
 public:
  Cdma(Host host, const Board& board, std::unique_ptr<Window> registers, DmaBuffer buffer,
       std::unique_ptr<MappedRegion> memory)
      : host_(std::move(host)),
        range_(*board.uio.cdma),
        timeout_(board.timeouts.transfer),
        registers_(std::move(registers)),
        buffer_(std::move(buffer)),
        memory_(std::move(memory)) {}

  std::size_t most_words() const override { return (buffer_.bytes - cdma::kWidestBeat) / 4; }

  Result<void> send(std::uint64_t address, std::span<const std::uint32_t> words) override {
    const std::size_t skipped = address % cdma::kWidestBeat;
    std::memcpy(memory_->memory() + skipped, words.data(), words.size_bytes());
    return copy(buffer_.physical + skipped, address, words.size_bytes());
  }

  Result<void> receive(std::uint64_t address, std::span<std::uint32_t> words) override {
    const std::size_t skipped = address % cdma::kWidestBeat;
    CT_TRY(copy(address, buffer_.physical + skipped, words.size_bytes()));
    std::memcpy(words.data(), memory_->memory() + skipped, words.size_bytes());
    return {};
  }

 private:
  Result<void> copy(std::uint64_t source, std::uint64_t destination, std::size_t bytes) {
    if (!std::exchange(was_reset_, true)) CT_TRY(reset());
    CT_TRY(tell_buffer("sync_size", bytes + cdma::kWidestBeat));
    CT_TRY(tell_buffer("sync_for_device", 1));
    cdma::order_with_device();
    CT_TRY(write_address(cdma::kSource, source));
    CT_TRY(write_address(cdma::kDestination, destination));
    CT_TRY(registers_->write(cdma::kBytes, static_cast<std::uint32_t>(bytes)));
    if (Result<void> ended = await_end(); !ended) {
      reset();  // so that it leaves the buffer alone; the first error says more than this one's
      return ended;
    }
    cdma::order_with_device();
    return tell_buffer("sync_for_cpu", 1);
  }

  Result<void> await_end() {
    std::uint32_t status = 0;
    const auto has_ended = [&]() -> Result<bool> {
      CT_ASSIGN(status, read_answering(*registers_, cdma::kStatus, range_));
      return (status & (cdma::kIdle | cdma::kErrors)) != 0;
    };
    CT_ASSIGN(const bool ended, wait_until(timeout_, has_ended));
    if (!ended) {
      return fail(COTENANT_TIMEOUT, "the CDMA did not finish within {}",
                  formats::format_duration(timeout_));
    }
    if ((status & cdma::kErrors) == 0) return {};
    return fail(COTENANT_SYSTEM, "the CDMA reports {}",
                (status & cdma::kDecodeError) != 0
                    ? "a decode error, so check that it reaches both the data window and the buffer"
                : (status & cdma::kSlaveError) != 0 ? "a slave error"
                                                    : "an internal error");
  }

  // An earlier process may have left it halted by an error.
  Result<void> reset() {
    CT_TRY(registers_->write(cdma::kControl, cdma::kReset));
    const auto has_reset = [&] {
      return read_answering(*registers_, cdma::kControl, range_).map([](std::uint32_t control) {
        return (control & cdma::kReset) == 0;
      });
    };
    CT_ASSIGN(const bool done, wait_until(timeout_, has_reset));
    if (!done) return fail(COTENANT_TIMEOUT, "the CDMA does not come out of its reset");
    CT_TRY(tell_buffer("sync_offset", 0));
    return tell_buffer("sync_direction", 0);  // both
  }

  Result<void> write_address(std::uint32_t offset, std::uint64_t address) {
    CT_TRY(registers_->write(offset, static_cast<std::uint32_t>(address)));
    return registers_->write(offset + 4, static_cast<std::uint32_t>(address >> 32U));
  }

  Result<void> tell_buffer(std::string_view attribute, std::size_t value) {
    if (buffer_.coherent) return {};
    return host_.write_attribute(fmt::format("{}/{}", buffer_.folder, attribute),
                                 std::to_string(value));
  }

  Host host_;
  AddressRange range_;
  Nanos timeout_;
  std::unique_ptr<Window> registers_;
  DmaBuffer buffer_;
  std::unique_ptr<MappedRegion> memory_;
  bool was_reset_ = false;
};

}  // namespace

std::vector<std::string> DmaBuffer::attributes() const {
  if (coherent) return {};
  return {folder + "/sync_offset", folder + "/sync_size", folder + "/sync_direction",
          folder + "/sync_for_device", folder + "/sync_for_cpu"};
}

Result<DmaBuffer> find_dma_buffer(const Host& host, const std::string& name) {
  const std::string folder = fmt::format("{}/class/u-dma-buf/{}", host.sysfs, name);
  const auto physical = parse_kernel_number(read_attribute(folder + "/phys_addr"));
  const auto bytes = parse_kernel_number(read_attribute(folder + "/size"));
  if (!physical || !bytes) {
    return fail(COTENANT_NOT_FOUND, "there is no DMA buffer {}; {}", folder,
                host.advise_on_module("u_dma_buf", "run `modprobe u-dma-buf udmabuf0=0x101000`",
                                      "make one of that name, or name another as uio.buffer"));
  }
  if (*bytes < cdma::kLeastBuffer) {
    return fail(COTENANT_LIMIT, "the DMA buffer {} has {}; give it at least {}, or better {:#x}",
                name, format_bytes(*bytes), format_bytes(cdma::kLeastBuffer), cdma::kMostBuffer);
  }
  return DmaBuffer{host.devices + "/" + name, folder, *physical,
                   static_cast<std::size_t>(std::min(*bytes, cdma::kMostBuffer)),
                   read_attribute(folder + "/dma_coherent") == "1"};
}

Result<std::unique_ptr<Mover>> open_cdma(const Host& host, const Board& board,
                                         std::unique_ptr<Window> registers) {
  CT_ASSIGN(DmaBuffer buffer, find_dma_buffer(host, board.uio.buffer));
  CT_ASSIGN(const auto node, host.open(buffer.node, O_RDWR));
  for (const std::string& attribute : buffer.attributes()) CT_TRY(host.open(attribute, O_WRONLY));
  auto memory = node->map(0, buffer.bytes);
  if (!memory) return failed_call("map", buffer.node, memory.error());
  return std::make_unique<Cdma>(host, board, std::move(registers), std::move(buffer),
                                std::move(*memory));
}

}  // namespace ct::fpga
