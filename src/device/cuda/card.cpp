#include "device/cuda/card.hpp"

#include <utility>

#include "core/text.hpp"
#include "device/cuda/cuda.hpp"

namespace ct::cuda {

Result<std::unique_ptr<Card>> Card::open(int ordinal) {
  CT_ASSIGN(const Driver* driver, load_driver());
  CT_ASSIGN(const int count, count_devices());
  if (ordinal < 0 || ordinal >= count) {
    return fail(COTENANT_NOT_FOUND, "there is no GPU {}; choose one from 0 to {}", ordinal,
                count - 1);
  }
  int device = 0;
  CT_TRY(driver->check(driver->device_get(&device, ordinal), "find the GPU"));
  // The driver spins while it waits unless told to sleep. A refusal costs only processor time.
  driver->primary_set_flags(device, kContextBlockingSync);
  ContextHandle primary = nullptr;
  CT_TRY(driver->check(driver->primary_retain(&primary, device), "open the GPU"));
  return std::make_unique<Card>(*driver, device, primary);
}

Result<int> Card::attribute(int which) const {
  int value = 0;
  CT_TRY(driver.check(driver.device_attribute(&value, which, device), "describe the GPU"));
  return value;
}

Result<Owned<StreamHandle>> Card::create_stream() const {
  const Current current = enter();
  StreamHandle stream = nullptr;
  CT_TRY(driver.check(driver.stream_create(&stream, kStreamNonBlocking), "create a stream"));
  return Owned<StreamHandle>(stream, {driver.stream_destroy});
}

Result<Allocation> Allocation::on_card(const Card& card, std::uint64_t bytes,
                                       std::string_view purpose) {
  const Current current = card.enter();
  Allocation allocation;
  CT_TRY(card.driver.check(
      card.driver.allocate(&allocation.address_, bytes),
      fmt::format("allocate {} on the GPU for {}", format_bytes(bytes), purpose)));
  allocation.card_ = &card;
  allocation.bytes_ = bytes;
  return allocation;
}

Result<Allocation> Allocation::pinned(const Card& card, std::uint64_t bytes,
                                      std::string_view purpose) {
  const Current current = card.enter();
  const Driver& driver = card.driver;
  const std::string action = fmt::format("pin {} of memory for {}", format_bytes(bytes), purpose);
  void* host = nullptr;
  CT_TRY(driver.check(driver.host_allocate(&host, bytes, kHostPortable | kHostMapped), action));
  Allocation allocation;
  allocation.card_ = &card;
  allocation.host_ = static_cast<std::byte*>(host);
  allocation.bytes_ = bytes;
  CT_TRY(driver.check(driver.host_address(&allocation.address_, host, 0), action));
  return allocation;
}

Allocation::~Allocation() {
  if (card_ == nullptr) return;
  const Current current = card_->enter();
  if (host_ != nullptr) {
    card_->driver.host_free(host_);
  } else {
    card_->driver.free(address_);
  }
}

void Allocation::swap(Allocation& other) noexcept {
  std::swap(card_, other.card_);
  std::swap(address_, other.address_);
  std::swap(host_, other.host_);
  std::swap(bytes_, other.bytes_);
}

}  // namespace ct::cuda
