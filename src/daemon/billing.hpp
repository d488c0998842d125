// Keeps the bill: slot time and energy, by the second, in the state file.
#pragma once

#include <functional>
#include <optional>

#include "daemon/tenants.hpp"
#include "store/usage.hpp"

namespace ct::daemon {

class Billing {
 public:
  // Runs on the journal's thread, and is given what is not in the database yet.
  using Reader = std::function<Result<std::string>(store::Database&, const store::Charges&)>;

  struct Line {
    energy::Heading heading = energy::Heading::meter;
    Tenant* tenant = nullptr;  // only under that heading
    energy::Amounts amounts;
  };

  // `is_measured` says whether a device's meter works just now.
  Billing(const std::vector<DeviceEntry>& devices, Tenants& tenants, store::Journal& journal,
          std::function<bool(DeviceIndex)> is_measured)
      : devices_(devices),
        tenants_(tenants),
        journal_(journal),
        is_measured_(std::move(is_measured)) {}

  // Call when a slot is taken. Slot time is then collected each second, until none is held.
  void note_activity(Nanos now) {
    if (!collect_at_) begin_second(now);
  }
  bool is_active() const { return collect_at_.has_value(); }

  // They fall in one second, so that every period adds up.
  void enter(Nanos at, const std::string& meter, std::span<const Line> lines);
  void charge_command(JobId job, energy::Microjoules energy) { unsaved_.commands[job] += energy; }
  void enter_gap(const energy::Gap& gap);

  // After all that has been entered, and all slot time until now.
  void read(Reader reader, std::function<void(const Result<std::string>&)> reply);

  std::optional<Nanos> next_deadline() const;
  void step(Nanos now);
  void save(Nanos now);

 private:
  void begin_second(Nanos now);
  void collect(Nanos now);
  void save_within(Nanos delay);

  const std::vector<DeviceEntry>& devices_;
  Tenants& tenants_;
  store::Journal& journal_;
  std::function<bool(DeviceIndex)> is_measured_;

  store::Charges unsaved_;
  std::int64_t second_ = 0;  // that slot time is being counted in
  std::optional<Nanos> collect_at_;
  std::optional<Nanos> save_at_;
  std::int64_t coarsened_s_ = 0;
};

}  // namespace ct::daemon
