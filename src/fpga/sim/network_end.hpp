// Stands where a MAC would: turns frames into beats for the switch, and its beats into frames.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <string_view>

#include "fpga/slot_abi.h"

namespace ct::fpga {

class NetworkEnd {
 public:
  // Each way. Frames from the switch then wait in the switch.
  static constexpr std::size_t kQueuedFrames = 256;

  // False if the queue is full. An empty frame has no beat, so it vanishes.
  bool send(std::string_view frame);
  bool has_received() const { return !received_.empty(); }
  std::optional<std::string> receive();

  void edge(cotenant_slot_pins& pins) {
    if (pins.in.valid != 0 && pins.in_ready != 0) take(pins.in);
    pins.in_ready = received_.size() < kQueuedFrames;
    if (pins.out_ready != 0) pins.out.valid = 0;
    if (pins.out.valid == 0 && !to_send_.empty()) offer(pins.out);
  }

 private:
  void take(const cotenant_slot_beat& beat);
  void offer(cotenant_slot_beat& beat);

  std::deque<std::string> to_send_;
  std::size_t sent_bytes_ = 0;  // of the first
  std::string arriving_;
  std::deque<std::string> received_;
};

}  // namespace ct::fpga
