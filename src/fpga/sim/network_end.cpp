#include "fpga/sim/network_end.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace ct::fpga {

bool NetworkEnd::send(std::string_view frame) {
  if (to_send_.size() >= kQueuedFrames) return false;
  if (!frame.empty()) to_send_.emplace_back(frame);
  return true;
}

std::optional<std::string> NetworkEnd::receive() {
  if (received_.empty()) return std::nullopt;
  std::string frame = std::move(received_.front());
  received_.pop_front();
  return frame;
}

void NetworkEnd::take(const cotenant_slot_beat& beat) {
  for (unsigned byte = 0; byte < 4; ++byte) {
    if ((beat.keep >> byte & 1U) != 0) arriving_ += static_cast<char>(beat.data >> 8 * byte);
  }
  if (beat.last != 0) received_.push_back(std::exchange(arriving_, {}));
}

void NetworkEnd::offer(cotenant_slot_beat& beat) {
  const std::string& frame = to_send_.front();
  const std::size_t bytes = std::min<std::size_t>(4, frame.size() - sent_bytes_);
  beat.data = 0;
  std::memcpy(&beat.data, frame.data() + sent_bytes_, bytes);
  sent_bytes_ += bytes;
  beat.keep = (1U << bytes) - 1;
  beat.last = sent_bytes_ == frame.size();
  beat.valid = 1;
  if (beat.last == 0) return;
  to_send_.pop_front();
  sent_bytes_ = 0;
}

}  // namespace ct::fpga
