#include "sensors/sampler.hpp"

#include "os/fd.hpp"

namespace ct::sensors {
namespace {

class NoSensors final : public Sampler {
 public:
  explicit NoSensors(os::Fd ready) : ready_(std::move(ready)) {}
  void start(const std::vector<Gpu>& /*gpus*/) override {}
  const std::vector<Meter>& meters() const override { return meters_; }
  const std::vector<std::string>& notes() const override { return notes_; }
  int ready_fd() const override { return ready_.get(); }
  Readings take() override { return {}; }
  void watch_load(bool /*on*/) override {}

 private:
  os::Fd ready_;
  std::vector<Meter> meters_;
  std::vector<std::string> notes_;
};

}  // namespace

Result<std::unique_ptr<Sampler>> Sampler::open(const std::string& /*sysfs*/,
                                               const config::Sensors& /*settings*/) {
  CT_ASSIGN(os::Fd ready, os::make_eventfd());
  return std::make_unique<NoSensors>(std::move(ready));
}

}  // namespace ct::sensors
