// The threads that read sensors.
#pragma once

#include <functional>
#include <future>
#include <memory>
#include <thread>
#include <vector>

#include "core/ids.hpp"
#include "os/fd.hpp"
#include "sensors/outbox.hpp"

namespace ct::sensors {

// What the threads share. It lasts as long as any of them.
struct Station {
  Station(os::Fd ready, os::Fd stopped) : outbox(std::move(ready)), stop(std::move(stopped)) {}

  // Returns early if `fd` can be read. False once the thread should end.
  bool sleep_until(std::optional<Nanos> deadline, int fd = -1) const;

  Outbox outbox;
  os::Fd stop;
};

class Crew {
 public:
  static Result<std::unique_ptr<Crew>> create();
  explicit Crew(std::shared_ptr<Station> station) : station_(std::move(station)) {}

  // Leaves behind a thread that is stuck in a read, so work must own all that it uses.
  ~Crew();

  Outbox& outbox() const { return station_->outbox; }
  void start(std::function<void(Station&)> work);

 private:
  struct Member {
    std::thread thread;
    std::future<void> ended;
  };

  std::shared_ptr<Station> station_;
  std::vector<Member> members_;
};

}  // namespace ct::sensors
