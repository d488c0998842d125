#include "daemon/device_requests.hpp"

#include "core/text.hpp"
#include "daemon/node.hpp"

namespace ct::daemon {
namespace {

constexpr std::size_t kMaxDeviceRequestBytes = 4096;

}  // namespace

Result<void> check_may_ask(const Node& node, const Identity& client, DeviceIndex device,
                           std::string_view request) {
  if (device >= node.devices.size() || node.devices[device].info.kind != DeviceKind::fpga) {
    return fail(COTENANT_NOT_FOUND,
                "only an FPGA takes such a request; start the daemon with --fpga BOARD");
  }
  if (request.size() > kMaxDeviceRequestBytes) {
    return fail(COTENANT_LIMIT, "a request to a device has at most {} bytes",
                kMaxDeviceRequestBytes);
  }
  const std::string_view subject = take_until(request, ' ');
  if (subject == "status") return {};
  // The other subjects take slots, which only the daemon can vouch for.
  if (subject != "monitor" && subject != "fault") {
    return fail(COTENANT_INVALID, "an FPGA is asked for status, monitor or fault, and not '{}'",
                printable(subject, 40));
  }
  return node.tenants.require_operator(client);
}

void ask_device(WorkerPool& workers, DeviceIndex device, std::string_view request,
                std::span<const Kernel* const> kernels, WorkerProcess::Answered answered) {
  const Result<WorkerProcess*> worker = workers.find_or_start_shared(device);
  if (!worker) return answered(fail(worker.error()));
  (*worker)->ask(request, kernels, std::move(answered));
}

}  // namespace ct::daemon
