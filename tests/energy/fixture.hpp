// A real daemon with two tenants, whose CPU has a power sensor on a fake tree.
#pragma once

#include <sys/stat.h>

#include "tests/sensors/fake_tree.hpp"
#include "tests/tenants/fixture.hpp"

namespace ct::test {

class Metered : public TenantsTest {
 protected:
  static constexpr double kIdleW = 4;

  void add_sensor() {
    sensor_ = tree_.add_hwmon("ina260_u14", {}) + "/power1_input";
    draw(kIdleW);
  }
  void draw(double watts) const { say(std::to_string(std::llround(watts * 1e6))); }
  void say(const std::string& text) const { tree_.write(sensor_, text); }

  // Tenants a and b, the first with these rules.
  static std::string yaml_for(const std::string& rest = {}, const std::string& rules = {}) {
    return tenant_yaml({{"a", rules}, {"b", ""}}) + rest;
  }

  void serve_metered(const std::string& yaml = yaml_for()) {
    ::chmod(path("").c_str(), 0777);
    configure(yaml);
    serve_again();
  }
  void serve_again() { start_daemon({"--config", path("config.yaml"), "--sysfs", tree_.root()}); }

  Json usage(Arguments options = {}, const std::string& tenant = {}) const {
    options.insert(options.begin(), {"usage", "--json"});
    const Ran ran = call(options, tenant);
    EXPECT_EQ(ran.exit_code, 0) << ran.err;
    return Json::parse(ran.out);
  }

  static Json named(const Json& list, const std::string& name) {
    const auto found = std::ranges::find(
        list, name, [](const Json& one) { return one["name"].get<std::string>(); });
    return found == list.end() ? Json::object({{"energy_j", nullptr}, {"slot_s", nullptr}})
                               : *found;
  }

  Json meter() const { return Json::parse(connect().query("power"))["meters"].at(0); }

 private:
  FakeTree tree_;
  std::string sensor_;
};

}  // namespace ct::test
