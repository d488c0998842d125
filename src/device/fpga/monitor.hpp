// The subject `monitor` of Device::answer, over the registers of the monitor IP.
//
//   arm [probes MASK] [axi BITS] [vref-2.5|vref-5]
//                                      the capture's number. With no trigger, it begins at once
//   status NUMBER                      JSON, with a `state` of waiting, capturing or done
//   stop NUMBER                        the same, afterwards
//   read NUMBER con|sig|sig-axi BYTE   that file's next page from there, which is empty at its end
//
// The monitor cannot say whether its records have AXI bits, so the reader does.
#pragma once

#include <mutex>
#include <string>
#include <string_view>

#include "fpga/fabric.hpp"

namespace ct::fpga {

class Monitor {
 public:
  // A worker does nothing else while it answers, so a capture is read in many requests.
  static constexpr std::uint32_t kPageWords = 1024;

  explicit Monitor(Fabric& fabric) : fabric_(fabric) {}

  Result<std::string> answer(std::string_view words, std::uint32_t slots);

 private:
  enum class State : std::uint8_t { waiting, capturing, done };

  Result<State> state();
  Result<void> clear_triggers();
  Result<std::string> arm(std::string_view words);
  Result<void> stop();
  Result<std::string> describe(std::uint32_t slots);
  Result<std::string> read_page(std::string_view words);

  Fabric& fabric_;
  std::mutex mutex_;
  std::uint32_t capture_ = 0;  // the latest one's number
};

}  // namespace ct::fpga
