// The daemon's end of the process that reads NVML.
#pragma once

#include <sys/types.h>

#include "sensors/crew.hpp"
#include "sensors/nvml_report.hpp"
#include "sensors/sampler.hpp"
#include "sensors/suspension.hpp"
#include "sensors/tally.hpp"

namespace ct::sensors {

struct WantedGpu {
  Gpu gpu;
  double scale = 1;
  bool with_temperature = true;
};

class NvmlLink {
 public:
  // Starts the process, and waits a few seconds at most to hear of the cards. Adds a meter for
  // each, or a note if NVML says that it cannot be read.
  NvmlLink(const std::vector<WantedGpu>& gpus, std::vector<Meter>& meters,
           std::vector<std::string>& notes);
  NvmlLink(const NvmlLink&) = delete;
  ~NvmlLink() { kill_reader(); }

  // A thread's whole work. It replaces a process that dies or hangs.
  void run(Station& station);

 private:
  struct Card {
    WantedGpu wanted;
    std::optional<NvmlReport> greeting;
    std::optional<Tally> tally;  // if it has a meter
    Nanos heard_at{};
  };

  void start_reader();
  void kill_reader() const;
  std::optional<NvmlReport> receive();
  void await_greetings();
  void handle(const NvmlReport& report, Outbox& outbox);
  void supervise(Outbox& outbox);
  static void account(Card& card, Nanos at, const Result<double>& joules, Outbox& outbox);

  std::vector<Card> cards_;
  pid_t pid_ = 0;
  os::Fd pipe_;          // open until the process has ended
  std::string trouble_;  // why there is none
  Nanos started_at_{};
  Nanos back_off_{};
  Suspension suspension_;
};

}  // namespace ct::sensors
