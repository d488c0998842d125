#include "device/fpga/stream_bridge.hpp"

#include <poll.h>
#include <sys/eventfd.h>

namespace ct::fpga {
namespace {

// The socket is looked at this often.
constexpr std::uint32_t kSliceCycles = 1024;

// Nothing shows that a kernel is at work on a frame, so the clock runs on for longer than the
// switch would wait for one.
constexpr std::uint32_t kQuietSlices = 2 * StreamSwitch::kPatienceCycles / kSliceCycles;
constexpr std::uint32_t kSlicesPerLook = 8;  // at the switch's counters

// So that a flood cannot keep the clock from running.
constexpr int kFramesPerSlice = 64;

}  // namespace

Result<std::unique_ptr<StreamBridge>> StreamBridge::start(Fabric& fabric) try {
  CT_ASSIGN(PacketSocket socket,
            PacketSocket::open(fabric.info().network_interface, PacketSocket::Hears::all_frames));
  CT_ASSIGN(os::Fd stop, os::make_eventfd());
  return std::make_unique<StreamBridge>(fabric, std::move(socket), std::move(stop));
} catch (const std::system_error& error) {
  return fail(COTENANT_SYSTEM, "cannot start a thread ({}); raise the limit on processes",
              error.what());
}

StreamBridge::StreamBridge(Fabric& fabric, PacketSocket socket, os::Fd stop)
    : fabric_(fabric),
      socket_(std::move(socket)),
      stop_(std::move(stop)),
      thread_([this] { run(); }) {}

StreamBridge::~StreamBridge() {
  is_stopping_ = true;
  ::eventfd_write(stop_.get(), 1);
  thread_.join();
}

void StreamBridge::run() {
  while (!is_stopping_) {
    std::array<pollfd, 2> watched{{{socket_.fd(), POLLIN, 0}, {stop_.get(), POLLIN, 0}}};
    ::poll(watched.data(), watched.size(), -1);
    if (feed() || refused_) carry_until_quiet();
    refused_.reset();  // by a port that has stopped taking any
  }
}

void StreamBridge::carry_until_quiet() {
  const Nanos slice(static_cast<Nanos::rep>(kSliceCycles * 1e9 / fabric_.info().clock_hz));
  for (std::uint32_t quiet = 0; quiet < kQuietSlices && !is_stopping_; ++quiet) {
    const std::optional<std::string> frame = fabric_.network()->receive(slice);
    if (frame && !socket_.send(*frame)) ++unsent_;
    const bool was_fed = feed();
    if (frame || was_fed || (quiet % kSlicesPerLook == kSlicesPerLook - 1 && switch_has_worked()))
      quiet = 0;
  }
}

// Returns whether the port took any frame.
bool StreamBridge::feed() {
  bool took_any = false;
  for (int i = 0; i < kFramesPerSlice; ++i) {
    std::optional<std::string> frame = refused_ ? std::exchange(refused_, {}) : socket_.receive();
    if (!frame) break;
    // A network's own chatter is broadcast, and is not worth waking the simulation for.
    if (!may_be_a_slots(static_cast<std::uint8_t>(frame->front()))) continue;
    if (!fabric_.network()->send(*frame)) {
      refused_ = std::move(frame);
      break;
    }
    took_any = true;
  }
  return took_any;
}

// Since this was last asked. Frames between slots are seen nowhere else.
bool StreamBridge::switch_has_worked() {
  const Result<FateCounts> fates = StreamSwitch(*fabric_.stream_switch()).fates();
  return fates && std::exchange(fates_, *fates) != *fates;
}

}  // namespace ct::fpga
