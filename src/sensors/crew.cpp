#include "sensors/crew.hpp"

#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>

#include <array>

#include "os/clock.hpp"

namespace ct::sensors {

bool Station::sleep_until(std::optional<Nanos> deadline, int fd) const {
  std::array<pollfd, 2> watched{{{stop.get(), POLLIN, 0}, {fd, POLLIN, 0}}};
  while (true) {
    const timespec left =
        os::to_timespec(std::max(Nanos{}, deadline.value_or(Nanos{}) - os::now()));
    const int ready = ::ppoll(watched.data(), watched.size(), deadline ? &left : nullptr, nullptr);
    if (ready >= 0 || errno != EINTR) return watched[0].revents == 0;
  }
}

Result<std::unique_ptr<Crew>> Crew::create() {
  CT_ASSIGN(os::Fd ready, os::make_eventfd());
  CT_ASSIGN(os::Fd stop, os::make_eventfd());
  return std::make_unique<Crew>(std::make_shared<Station>(std::move(ready), std::move(stop)));
}

Crew::~Crew() {
  ::eventfd_write(station_->stop.get(), 1);
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(250);
  for (Member& member : members_) {
    if (member.ended.wait_until(deadline) == std::future_status::ready) {
      member.thread.join();
    } else {
      member.thread.detach();
    }
  }
}

void Crew::start(std::function<void(Station&)> work) {
  std::promise<void> promise;
  std::future<void> ended = promise.get_future();
  std::thread thread(
      [station = station_, run = std::move(work), end = std::move(promise)]() mutable {
        ::pthread_setname_np(::pthread_self(), "sensors");
        run(*station);
        end.set_value();
      });
  members_.push_back({std::move(thread), std::move(ended)});
}

}  // namespace ct::sensors
