#include "sensors/sampler.hpp"

#include <algorithm>
#include <filesystem>

#include "core/text.hpp"
#include "os/clock.hpp"
#include "sensors/load.hpp"
#include "sensors/nvml_link.hpp"
#include "sensors/polling.hpp"

namespace ct::sensors {
namespace {

class MachineSampler final : public Sampler {
 public:
  MachineSampler(Found found, const config::Sensors& settings, std::unique_ptr<Crew> crew,
                 os::Fd load_bell)
      : enabled_(settings.enabled),
        found_(std::move(found)),
        choices_(settings),
        notes_(std::move(found_.notes)),
        load_(std::make_shared<LoadWatch>(std::move(load_bell))),
        crew_(std::move(crew)) {}

  void start(const std::vector<Gpu>& gpus) override {
    if (enabled_) {
      start_sensors(gpus);
    } else {
      notes_.emplace_back("the configuration turns sensors off");
    }
    if (std::ranges::find(meters_, kCpuMeter, &Meter::device) == meters_.end()) {
      crew_->start([load = load_](Station& station) { load->run(station); });
    }
  }

  void add_fpgas(std::vector<std::string> devices) override { fpgas_ = std::move(devices); }
  const std::vector<Meter>& meters() const override { return meters_; }
  const std::vector<std::string>& notes() const override { return notes_; }
  int ready_fd() const override { return crew_->outbox().ready_fd(); }
  Readings take() override { return crew_->outbox().take(); }
  void watch_load(bool on) override { load_->want(on); }

 private:
  void start_sensors(const std::vector<Gpu>& gpus) {
    apply_choices(found_.power, choices_, notes_);
    start_nvml(gpus);
    if (fpgas_.size() == 1) give_fabric_to(fpgas_.front(), found_.power);
    std::vector<std::string> devices = fpgas_;
    devices.emplace_back(kCpuMeter);
    for (const Gpu& gpu : gpus) devices.push_back(gpu.device);
    for (WiredMeter& wired :
         wire_meters(std::move(found_.power), devices, !meters_.empty(), notes_)) {
      const std::size_t index = meters_.size();
      meters_.push_back(wired.meter);
      crew_->outbox().add_meter(os::now());
      crew_->start([index, meter = std::move(wired)](Station& station) {
        poll_meter(station, index, meter);
      });
    }
    if (!meters_.empty()) crew_->start(patrol_meters);
    for (auto& chip : select_thermometers(std::move(found_.thermometers), choices_)) {
      crew_->start([all = std::move(chip)](Station& station) { poll_thermometers(station, all); });
    }
    for (const std::string& name : found_.unreadable) choices_.of(name);
    for (const std::string& warning : choices_.warnings()) crew_->outbox().warn(warning);
  }

  void start_nvml(const std::vector<Gpu>& gpus) {
    std::vector<WantedGpu> wanted;
    for (const Gpu& gpu : gpus) {
      const Choice choice = choices_.of(gpu.device, {gpu.uuid, "nvml"});
      const bool with_temperature = !choices_.of(gpu.device + "/die", {"temperatures"}).ignored;
      if (choice.meter && choice.meter != gpu.device) {
        crew_->outbox().warn(fmt::format(
            "sensors.assign cannot move {} out of its own meter; remove that entry", gpu.device));
      }
      const bool has_another = std::ranges::any_of(found_.power, [&](const PowerSensor& sensor) {
        return sensor.scope == Scope::apart && sensor.meter == gpu.device;
      });
      if (choice.ignored || has_another) continue;
      wanted.push_back({gpu, choice.scale.value_or(1), with_temperature});
    }
    if (wanted.empty()) return;
    const auto link = std::make_shared<NvmlLink>(wanted, meters_, notes_);
    for (std::size_t i = 0; i < meters_.size(); ++i) crew_->outbox().add_meter(os::now());
    if (!meters_.empty()) crew_->start([link](Station& station) { link->run(station); });
  }

  bool enabled_;
  Found found_;
  Choices choices_;
  std::vector<std::string> fpgas_;
  std::vector<Meter> meters_;
  std::vector<std::string> notes_;
  std::shared_ptr<LoadWatch> load_;
  std::unique_ptr<Crew> crew_;
};

}  // namespace

Result<std::unique_ptr<Sampler>> Sampler::open(const std::string& sysfs,
                                               const config::Sensors& settings) {
  std::error_code error;
  const std::string root = std::filesystem::absolute(sysfs, error);
  // A sandbox may have no /sys at all.
  if (sysfs != kSysfs && !std::filesystem::is_directory(root, error)) {
    return fail(COTENANT_INVALID, "--sysfs '{}' is no folder; name one that is laid out like /sys",
                printable(sysfs));
  }
  CT_ASSIGN(auto crew, Crew::create());
  CT_ASSIGN(os::Fd load_bell, os::make_eventfd());
  Found found = settings.enabled ? find_sensors({root, settings}) : Found{};
  return std::make_unique<MachineSampler>(std::move(found), settings, std::move(crew),
                                          std::move(load_bell));
}

}  // namespace ct::sensors
