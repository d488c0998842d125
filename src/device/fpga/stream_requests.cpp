#include "device/fpga/stream_requests.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/text.hpp"
#include "device/fpga/requests.hpp"

namespace ct::fpga {

Result<std::string> StreamRequests::answer(std::string_view words,
                                           std::span<LoadedKernel* const> kernels) {
  const std::lock_guard lock(mutex_);
  const std::string_view verb = take_word(words);
  CT_ASSIGN(const std::vector<SlotIndex> slots, parse_slots(words));
  if (verb == "disconnect") return disconnect(slots).map([] { return std::string(); });
  if (fabric_.stream_switch() == nullptr) {
    return fail(COTENANT_NOT_FOUND,
                "this FPGA's shell has no stream switch; use one that has, such as --fpga sim");
  }
  if (verb == "counters") return counters(slots);
  if (verb != "connect" || slots.empty() || slots.size() != kernels.size()) {
    return fail(COTENANT_INVALID,
                "ask for stream disconnect, counters, or connect with a slot for each kernel");
  }
  CT_TRY(open_bridge());
  Result<std::string> connection = connect(slots, kernels);
  if (!connection) CT_TRY(disconnect(slots));
  return connection;
}

Result<std::vector<SlotIndex>> StreamRequests::parse_slots(std::string_view words) const {
  const std::uint32_t slot_count = residency_.shuffler().slots();
  std::vector<SlotIndex> slots;
  while (!words.empty()) {
    const std::string_view word = take_word(words);
    const auto slot = parse_unsigned(word);
    if (!slot || *slot >= slot_count || std::ranges::count(slots, *slot) != 0) {
      return fail(COTENANT_INVALID, "'{}' is no further slot; name each once, from 0 to {}",
                  printable(word, 20), slot_count - 1);
    }
    slots.push_back(static_cast<SlotIndex>(*slot));
  }
  return slots;
}

Result<void> StreamRequests::open_bridge() {
  // Without a FramePort, the switch has a network port of its own.
  if (fabric_.network() == nullptr || (bridge_ && bridge_->has_interface())) return {};
  if (fabric_.info().network_interface.empty()) {
    return fail(COTENANT_NOT_FOUND,
                "this FPGA is on no network; start the daemon with an interface for it, as in "
                "--fpga sim:net=veth1");
  }
  bridge_.reset();
  auto bridge = StreamBridge::start(fabric_);
  if (!bridge) {
    return fail(bridge.error().status, "the daemon cannot put the FPGA on the network: {}",
                bridge.error().message);
  }
  bridge_ = std::move(*bridge);
  return {};
}

Result<std::string> StreamRequests::connect(std::span<const SlotIndex> slots,
                                            std::span<LoadedKernel* const> kernels) {
  StreamSwitch registers(*fabric_.stream_switch());
  for (std::size_t i = 0; i < slots.size(); ++i) {
    const std::shared_ptr<Program>& program = program_of(*kernels[i]);
    if (program->design().convention != Convention::stream) {
      return fail(COTENANT_INVALID, "kernel '{}' takes jobs, and no frames; name a stream kernel",
                  program->design().name);
    }
    // If this fails, the load that follows it disconnects the slot.
    CT_TRY(residency_.host_stream(slots[i], program, [registers, slot = slots[i]]() mutable {
      static_cast<void>(registers.disconnect(slot));
    }));
  }
  CT_ASSIGN(const auto addresses, registers.connect(slots));
  nlohmann::ordered_json connection{{"address", format_address(addresses.front())},
                                    {"interface", nullptr}};
  if (bridge_) connection["interface"] = printable(fabric_.info().network_interface);
  return connection.dump();
}

Result<void> StreamRequests::disconnect(std::span<const SlotIndex> slots) {
  for (const SlotIndex slot : slots) {
    if (Window* window = fabric_.stream_switch()) CT_TRY(StreamSwitch(*window).disconnect(slot));
    residency_.release_stream(slot);
  }
  return {};
}

Result<std::string> StreamRequests::counters(std::span<const SlotIndex> slots) {
  StreamSwitch registers(*fabric_.stream_switch());
  nlohmann::ordered_json counters;
  for (const SlotIndex slot : slots) {
    CT_ASSIGN(const SlotTraffic traffic, registers.traffic(slot));
    counters["traffic"].push_back({{"connected", traffic.connected},
                                   {"entered", traffic.entered},
                                   {"emitted", traffic.emitted},
                                   {"dropped", traffic.dropped}});
  }
  CT_ASSIGN(const FateCounts fates, registers.fates());
  for (std::size_t i = 0; i < fates.size(); ++i)
    counters["switch"][std::string(kFateNames[i])] = fates[i];
  if (bridge_) counters["switch"]["unsent"] = bridge_->unsent();
  return counters.dump();
}

}  // namespace ct::fpga
