// The nodes in /dev, with the rules and errors of their drivers.
#include <poll.h>

#include <cstring>
#include <optional>
#include <thread>

#include "tests/boards/fake_kernel.hpp"

namespace ct::test {
namespace {

using fpga::Called;
using Region = std::unique_ptr<fpga::MappedRegion>;
using Bytes = std::span<std::byte>;
using ConstBytes = std::span<const std::byte>;
using Errno = tl::unexpected<int>;

class BusRegion final : public fpga::MappedRegion {
 public:
  BusRegion(FakeFpga& fpga, std::uint64_t address, std::size_t bytes)
      : fpga_(fpga), address_(address), bytes_(bytes) {}

  std::uint32_t load(std::size_t offset) override { return fpga_.read(address_of(offset)); }
  void store(std::size_t offset, std::uint32_t value) override {
    fpga_.write(address_of(offset), value);
  }
  std::byte* memory() override { return nullptr; }

 private:
  std::uint64_t address_of(std::size_t offset) const {
    CT_ASSERT(offset % 4 == 0 && offset < bytes_);
    return address_ + offset;
  }

  FakeFpga& fpga_;
  std::uint64_t address_;
  std::size_t bytes_;
};

class MemoryRegion final : public fpga::MappedRegion {
 public:
  explicit MemoryRegion(Bytes bytes) : bytes_(bytes) {}
  std::uint32_t load(std::size_t offset) override { return word(offset); }
  void store(std::size_t offset, std::uint32_t value) override { word(offset) = value; }
  std::byte* memory() override { return bytes_.data(); }

 private:
  std::uint32_t& word(std::size_t offset) {
    CT_ASSERT(offset + 4 <= bytes_.size());
    return *reinterpret_cast<std::uint32_t*>(&bytes_[offset]);
  }

  Bytes bytes_;
};

struct BareNode : fpga::DeviceFile {
  Called<std::size_t> read(Bytes, Offset) override { return Errno(EINVAL); }
  Called<std::size_t> write(ConstBytes, Offset) override { return Errno(EINVAL); }
  Called<void> control(unsigned long, void*) override { return Errno(ENOTTY); }
  Called<short> poll(short, Nanos) override { return Errno(EINVAL); }
  Called<Region> map(std::size_t, std::size_t) override { return Errno(ENODEV); }
};

class AttributeNode final : public BareNode {
 public:
  explicit AttributeNode(std::function<int(const std::string&)> store) : store_(std::move(store)) {}

  Called<std::size_t> write(ConstBytes bytes, Offset) override {
    const int code = store_({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
    if (code != 0) return Errno(code);
    return bytes.size();
  }

 private:
  std::function<int(const std::string&)> store_;
};

class MemoryNode final : public BareNode {
 public:
  explicit MemoryNode(Bytes bytes) : bytes_(bytes) {}

  Called<Region> map(std::size_t offset, std::size_t bytes) override {
    if (offset + bytes > bytes_.size()) return Errno(ENXIO);
    return std::make_unique<MemoryRegion>(bytes_.subspan(offset, bytes));
  }

 private:
  Bytes bytes_;
};

// Readable from an interrupt until it is read, in exactly four bytes.
class InterruptNode : public BareNode {
 public:
  InterruptNode(FakeFpga& fpga, std::atomic<int>* interrupts, int wrong_size)
      : fpga_(fpga), interrupts_(interrupts), wrong_size_(wrong_size) {}

  Called<short> poll(short, Nanos timeout) override {
    pending_ = pending_ || (!masked_ && fpga_.shell.take_interrupt(timeout));
    return pending_ ? POLLIN : 0;
  }

  Called<std::size_t> read(Bytes bytes, Offset) override {
    if (bytes.size() != 4) return Errno(wrong_size_);
    if (!std::exchange(pending_, false)) fpga_.complain("blocked in a read with no timeout");
    ++*interrupts_;
    return 4;
  }

 protected:
  FakeFpga& fpga_;
  std::atomic<int>* interrupts_;
  bool masked_ = false;

 private:
  int wrong_size_;
  bool pending_ = false;
};

class UioNode final : public InterruptNode {
 public:
  UioNode(FakeFpga& fpga, fpga::AddressRange map, std::atomic<int>* interrupts)
      : InterruptNode(fpga, interrupts, EINVAL), map_(std::move(map)) {
    masked_ = true;  // as an earlier process may have left it
  }

  Called<std::size_t> read(Bytes bytes, Offset offset) override {
    masked_ = true;
    return InterruptNode::read(bytes, offset);
  }

  Called<std::size_t> write(ConstBytes bytes, Offset) override {
    if (!interrupts_ || fpga_.mishaps.no_interrupt) return Errno(EIO);
    if (bytes.size() != 4) return Errno(EINVAL);
    masked_ = bytes[0] == std::byte{0};
    return 4;
  }

  Called<Region> map(std::size_t offset, std::size_t bytes) override {
    if (offset != 0 || bytes > map_.bytes) return Errno(EINVAL);
    return std::make_unique<BusRegion>(fpga_, map_.address, bytes);
  }

 private:
  fpga::AddressRange map_;
};

class Artico3Node final : public BareNode {
 public:
  explicit Artico3Node(FakeFpga& fpga) : fpga_(fpga) {}

  Called<Region> map(std::size_t offset, std::size_t bytes) override {
    if (offset == 0) return std::make_unique<BusRegion>(fpga_, fpga_.board.control.address, bytes);
    if (offset != fpga::page_bytes()) return Errno(EINVAL);
    buffer_.resize(bytes);
    mapper_ = std::this_thread::get_id();
    return std::make_unique<MemoryRegion>(buffer_);
  }

  // The numbers and the token are spelled out, so as not to share a mistake with the transport.
  Called<void> control(unsigned long request, void* argument) override {
    constexpr unsigned long first = sizeof(void*) == 8 ? 0x40287800 : 0x40147800;
    if (fpga_.mishaps.other_word_size || request - first > 1) return Errno(ENOTTY);
    if (asked_) fpga_.complain("blocked on the driver's lock for ever");
    if (std::this_thread::get_id() != mapper_) return {};
    std::uintptr_t token[5];
    std::memcpy(token, argument, sizeof token);
    const auto [mapping, from, window, offset, bytes] = token;
    if (mapping != reinterpret_cast<std::uintptr_t>(buffer_.data())) return {};
    if (from + bytes > buffer_.size() || offset + bytes > 1U << 20U ||
        window != fpga_.board.data.address || fpga_.mishaps.transfer_fails) {
      return Errno(EINVAL);
    }
    asked_ = {request == first, window + offset, Bytes(buffer_).subspan(from, bytes)};
    return {};
  }

  // The words move as late as they may.
  Called<short> poll(short events, Nanos) override {
    if ((events & 1) == 0 || fpga_.mishaps.transfer_hangs) return 0;
    if (const std::optional<Asked> asked = std::exchange(asked_, std::nullopt)) {
      asked->sends ? fpga_.send(asked->address, asked->bytes)
                   : fpga_.receive(asked->address, asked->bytes);
    }
    return 1;
  }

 private:
  struct Asked {
    bool sends;
    std::uint64_t address;
    Bytes bytes;
  };

  FakeFpga& fpga_;
  std::vector<std::byte> buffer_;
  std::thread::id mapper_;
  std::optional<Asked> asked_;
};

class XdmaUserNode final : public BareNode {
 public:
  explicit XdmaUserNode(FakeFpga& fpga) : fpga_(fpga) {}

  Called<std::size_t> read(Bytes bytes, Offset offset) override {
    if (*offset % 4 != 0) return Errno(EPROTO);
    const std::uint32_t value = fpga_.read(fpga_.board.xdma.user_base + *offset);
    std::memcpy(bytes.data(), &value, 4);
    return 4;
  }

  Called<std::size_t> write(ConstBytes bytes, Offset offset) override {
    if (*offset % 4 != 0) return Errno(EPROTO);
    std::uint32_t value = 0;
    std::memcpy(&value, bytes.data(), 4);
    fpga_.write(fpga_.board.xdma.user_base + *offset, value);
    return 4;
  }

  Called<Region> map(std::size_t offset, std::size_t bytes) override {
    if (offset + bytes > kBarBytes) return Errno(EINVAL);
    return std::make_unique<BusRegion>(fpga_, fpga_.board.xdma.user_base + offset, bytes);
  }

 private:
  static constexpr std::size_t kBarBytes = 32U << 20U;
  FakeFpga& fpga_;
};

class XdmaEngineNode final : public BareNode {
 public:
  explicit XdmaEngineNode(FakeFpga& fpga) : fpga_(fpga) {}

  Called<std::size_t> read(Bytes bytes, Offset address) override {
    return move(bytes, *address, [&](Bytes part) { return fpga_.receive(*address, part); });
  }
  Called<std::size_t> write(ConstBytes bytes, Offset address) override {
    return move(bytes, *address, [&](ConstBytes part) { return fpga_.send(*address, part); });
  }

 private:
  template <typename Span, typename Burst>
  Called<std::size_t> move(Span bytes, std::uint64_t address, const Burst& burst) {
    constexpr int restart_code = 512;
    if ((reinterpret_cast<std::uintptr_t>(bytes.data()) - address) % 64 != 0) return Errno(EINVAL);
    if (fpga_.mishaps.transfer_hangs) return Errno(restart_code);
    bytes = bytes.first(std::min(bytes.size(), fpga_.mishaps.bytes_per_call));
    if (fpga_.mishaps.transfer_fails || (!bytes.empty() && !burst(bytes))) return Errno(EIO);
    return bytes.size();
  }

  FakeFpga& fpga_;
};

}  // namespace

Node uio_node(FakeFpga& fpga, const fpga::AddressRange& map, std::atomic<int>* interrupts) {
  return std::make_unique<UioNode>(fpga, map, interrupts);
}
Node memory_node(std::vector<std::byte>& memory) { return std::make_unique<MemoryNode>(memory); }
Node artico3_node(FakeFpga& fpga) { return std::make_unique<Artico3Node>(fpga); }
Node xdma_user_node(FakeFpga& fpga) { return std::make_unique<XdmaUserNode>(fpga); }
Node xdma_engine_node(FakeFpga& fpga) { return std::make_unique<XdmaEngineNode>(fpga); }
Node xdma_event_node(FakeFpga& fpga, std::atomic<int>& interrupts) {
  return std::make_unique<InterruptNode>(fpga, &interrupts, EPROTO);
}
Node attribute_node(std::function<int(const std::string&)> store) {
  return std::make_unique<AttributeNode>(std::move(store));
}

}  // namespace ct::test
