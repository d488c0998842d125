#include "daemon/slot_probe.hpp"

#include "formats/quantity.hpp"
#include "os/clock.hpp"
#include "os/process.hpp"

namespace ct::daemon {
namespace {

// A GPU's worker may first have to compile the built-in kernels.
constexpr Nanos kProbeStartTimeout = std::chrono::seconds(130);

}  // namespace

Result<std::unique_ptr<SlotProbe>> SlotProbe::start(os::Poller& poller, launch::Launcher& launcher,
                                                    const DeviceEntry& device, SlotIndex slot,
                                                    const Kernel& kernel) {
  auto probe = std::make_unique<SlotProbe>();
  probe->slot_ = slot;
  probe->began_ = os::now();
  const User user{::geteuid(), ::getegid()};
  CT_ASSIGN(os::Fd area, os::create_shared_memory("cotenant-probe", sizeof(wire::ClientArea)));
  CT_ASSIGN(os::Fd doorbell, os::make_eventfd());
  const auto identity = std::make_shared<Identity>(Identity{&probe->nobody_, Owner{}, user});
  CT_ASSIGN(probe->session_,
            Session::create(ClientId{}, identity, std::move(area), std::move(doorbell)));
  CT_ASSIGN(probe->worker_, WorkerProcess::start(launcher, device, probe->session_.get()));
  WorkerProcess& worker = *probe->worker_;
  CT_TRY(worker.watch(
      poller, [self = probe.get()] { self->read_reports(); },
      [self = probe.get()](int status) {
        self->conclude(fail(self->worker_->start_error().value_or(
            Error{COTENANT_SYSTEM, "its worker " + os::describe_exit(status)})));
        self->is_gone_ = true;
      }));
  worker.provide(kernel);
  wire::Order order{.epoch = Epoch{1}, .cursor = worker.open_cursor({0, 1})};
  order.invocation.kernel = kernel.id;
  order.invocation.groups = 1;
  order.invocation.arg_count = 0;
  worker.set_replicas(order.cursor, 1);
  CT_ASSERT(worker.order(slot, order));
  return probe;
}

void SlotProbe::read_reports() {
  for (wire::Report report; !verdict_ && worker_->next_report(slot_, report);) {
    if (report.kind == wire::ReportKind::chunk) return conclude({});
    conclude(fail(COTENANT_SYSTEM, "{}", worker_->message_of(slot_)));
  }
}

void SlotProbe::conclude(Result<void> verdict) {
  if (!verdict_) verdict_ = std::move(verdict);
  worker_->kill();
}

Nanos SlotProbe::deadline(Nanos timeout) const {
  if (verdict_) return Nanos::max();
  return worker_->ready() ? worker_->ready_since() + timeout : began_ + kProbeStartTimeout;
}

std::optional<Result<void>> SlotProbe::verdict(Nanos now, Nanos timeout) {
  if (now >= deadline(timeout)) read_reports();
  if (now >= deadline(timeout)) {
    conclude(fail(COTENANT_TIMEOUT, "it did not finish an empty kernel in {}",
                  formats::format_duration(timeout)));
  }
  return is_gone_ ? verdict_ : std::nullopt;
}

}  // namespace ct::daemon
