// A GPU's primary context, and owners for what is allocated in it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "device/cuda/driver.hpp"

namespace ct::cuda {

// Gives a handle back to the driver. Errors are dropped: after a fault, every release fails.
template <typename Handle>
struct Releaser {
  using pointer = Handle;
  Code (*release)(Handle) = nullptr;
  void operator()(Handle handle) const { release(handle); }
};

template <typename Handle>
using Owned = std::unique_ptr<void, Releaser<Handle>>;

// Makes a context this thread's current one while it lives.
class Current {
 public:
  Current(const Driver& driver, ContextHandle context)
      : driver_(driver), pushed_(driver.context_push(context) == kSuccess) {}
  Current(const Current&) = delete;
  Current& operator=(const Current&) = delete;
  ~Current() {
    ContextHandle popped = nullptr;
    if (pushed_) driver_.context_pop(&popped);
  }

 private:
  const Driver& driver_;
  bool pushed_;
};

// Green contexts share the primary context's memory and modules, so those are all made here.
class Card {
 public:
  static Result<std::unique_ptr<Card>> open(int ordinal);

  Card(const Driver& loaded, int number, ContextHandle context)
      : driver(loaded), device(number), primary(context) {}
  Card(const Card&) = delete;
  Card& operator=(const Card&) = delete;
  ~Card() { driver.primary_release(device); }

  Current enter() const { return {driver, primary}; }
  Result<int> attribute(int which) const;
  Result<Owned<StreamHandle>> create_stream() const;

  const Driver& driver;
  const int device;
  const ContextHandle primary;
};

// Memory on the card, or pinned host memory that the card can address. Its contents are undefined.
// Allocating is slow and freeing waits for every slot, so neither belongs on a usual path.
class Allocation {
 public:
  Allocation() = default;
  // `purpose` completes "cannot allocate 1 GiB on the GPU for ...".
  static Result<Allocation> on_card(const Card& card, std::uint64_t bytes,
                                    std::string_view purpose);
  static Result<Allocation> pinned(const Card& card, std::uint64_t bytes, std::string_view purpose);

  Allocation(Allocation&& other) noexcept { swap(other); }
  Allocation& operator=(Allocation other) noexcept {
    swap(other);
    return *this;
  }
  ~Allocation();

  Address address() const { return address_; }
  std::byte* host() const { return host_; }  // null if it is on the card
  std::uint64_t bytes() const { return bytes_; }

 private:
  void swap(Allocation& other) noexcept;

  const Card* card_ = nullptr;
  Address address_ = 0;
  std::byte* host_ = nullptr;
  std::uint64_t bytes_ = 0;
};

// What cuMemAlloc gives, and so what CUDA code tends to assume.
inline constexpr std::uint64_t kAlignment = 256;

constexpr std::uint64_t aligned(std::uint64_t bytes) {
  return (bytes + kAlignment - 1) / kAlignment * kAlignment;
}

}  // namespace ct::cuda
