// The card's memory, pinned host memory, and copies between them. Every range is checked against
// the allocation that it claims to lie in.
#include <cstring>
#include <map>
#include <mutex>
#include <new>
#include <optional>

#include "tests/fake_cuda/fake.hpp"

namespace ct::fake_cuda {
namespace {

constexpr std::align_val_t kAllocationAlignment{256};

// New memory holds this, so that nothing can rely on finding zeros there.
constexpr int kPoison = 0xcd;

enum class Kind : std::uint8_t { device, pinned, registered };

class Ranges {
 public:
  Code allocate(Kind kind, std::uint64_t bytes, Address& address) {
    if (usable() != kSuccess) return usable();
    if (bytes == 0) return kInvalidValue;
    const std::lock_guard lock(mutex_);
    if (bytes > kMemoryBytes - used_by(kind)) return kOutOfMemory;
    void* memory = std::memset(operator new(bytes, kAllocationAlignment), kPoison, bytes);
    address = reinterpret_cast<Address>(memory);
    ranges_[address] = {kind, bytes};
    return kSuccess;
  }

  void add_registered(Address address, std::uint64_t bytes) {
    const std::lock_guard lock(mutex_);
    ranges_[address] = {Kind::registered, bytes};
  }

  // Waits for the whole card, as the real driver does.
  Code release(Kind kind, Address address) {
    drain_all_streams();
    const std::lock_guard lock(mutex_);
    const auto found = ranges_.find(address);
    CT_ASSERT(found != ranges_.end() && found->second.kind == kind);
    ranges_.erase(found);
    if (kind != Kind::registered) operator delete(pointer_to(address), kAllocationAlignment);
    return usable();
  }

  std::optional<Kind> kind_of(Address address, std::uint64_t bytes) {
    const std::lock_guard lock(mutex_);
    const auto after = ranges_.upper_bound(address);
    if (after == ranges_.begin()) return std::nullopt;
    const auto& [first, range] = *std::prev(after);
    if (address + bytes > first + range.bytes) return std::nullopt;
    return range.kind;
  }

 private:
  struct Range {
    Kind kind;
    std::uint64_t bytes;
  };

  std::uint64_t used_by(Kind kind) const {
    std::uint64_t bytes = 0;
    for (const auto& [address, range] : ranges_) bytes += range.kind == kind ? range.bytes : 0;
    return bytes;
  }

  std::mutex mutex_;
  std::map<Address, Range> ranges_;
};

Ranges& ranges() {
  // Never destroyed: streams may still run while the process exits.
  static auto* instance = new Ranges;
  return *instance;
}

Address address_of(const void* host) { return reinterpret_cast<Address>(host); }

// Only a copy from or to pinned memory is asynchronous.
Code copy(void* to, const void* from, std::size_t bytes, Address device, const void* host,
          StreamHandle stream) {
  const auto host_kind = ranges().kind_of(address_of(host), bytes);
  if (ranges().kind_of(device, bytes) != Kind::device || host_kind == Kind::device) {
    return kInvalidValue;
  }
  const Code code = enqueue(stream, [=] { std::memcpy(to, from, bytes); });
  return code != kSuccess || host_kind ? code : cuStreamSynchronize(stream);
}

}  // namespace

bool is_addressable(Address address, std::uint64_t bytes) {
  const auto kind = ranges().kind_of(address, bytes);
  return bytes == 0 || kind == Kind::device || kind == Kind::pinned;
}

Code cuMemAlloc_v2(Address* address, std::size_t bytes) {
  return ranges().allocate(Kind::device, bytes, *address);
}

Code cuMemFree_v2(Address address) { return ranges().release(Kind::device, address); }

Code cuMemHostAlloc(void** host, std::size_t bytes, unsigned /*flags*/) {
  Address address = 0;
  const Code code = ranges().allocate(Kind::pinned, bytes, address);
  *host = pointer_to(address);
  return code;
}

Code cuMemFreeHost(void* host) { return ranges().release(Kind::pinned, address_of(host)); }

Code cuMemHostGetDevicePointer_v2(Address* address, void* host, unsigned /*flags*/) {
  *address = address_of(host);
  return ranges().kind_of(*address, 1) == Kind::pinned ? usable() : kInvalidValue;
}

Code cuMemHostRegister_v2(void* host, std::size_t bytes, unsigned /*flags*/) {
  if (usable() != kSuccess) return usable();
  if (lacks("host-register")) return kNotSupported;
  if (ranges().kind_of(address_of(host), 1)) return kInvalidValue;
  ranges().add_registered(address_of(host), bytes);
  return kSuccess;
}

Code cuMemHostUnregister(void* host) {
  return ranges().release(Kind::registered, address_of(host));
}

Code cuMemcpyHtoDAsync_v2(Address to, const void* from, std::size_t bytes, StreamHandle stream) {
  return copy(pointer_to(to), from, bytes, to, from, stream);
}

Code cuMemcpyDtoHAsync_v2(void* to, Address from, std::size_t bytes, StreamHandle stream) {
  return copy(to, pointer_to(from), bytes, from, to, stream);
}

Code cuMemsetD8Async(Address to, unsigned char value, std::size_t bytes, StreamHandle stream) {
  if (ranges().kind_of(to, bytes) != Kind::device) return kInvalidValue;
  return enqueue(stream, [=] { std::memset(pointer_to(to), value, bytes); });
}

}  // namespace ct::fake_cuda
