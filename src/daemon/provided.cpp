#include "daemon/provided.hpp"

#include "daemon/worker_process.hpp"

namespace ct::daemon {

Kernel::~Kernel() {
  for (const auto& holder : holders) {
    if (const auto worker = holder.lock()) worker->drop(id);
  }
}

std::size_t Kernel::code_bytes() const {
  std::size_t bytes = 0;
  for (const auto& code : variants) bytes += code ? code->bytes.size() : 0;
  return bytes;
}

Arena::~Arena() {
  for (const auto& holder : holders) {
    if (const auto worker = holder.lock()) worker->drop(id);
  }
}

Error lost_contents_error() {
  return {COTENANT_DEVICE_LOST,
          "the GPU worker restarted, and what jobs had written to a buffer on the card is lost; "
          "upload the buffer, and run those jobs again"};
}

}  // namespace ct::daemon
