// A real daemon with a configuration, and commands for it to run.
#pragma once

#include <map>

#include "os/fd.hpp"
#include "tests/daemon/fixture.hpp"

namespace ct::test {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class TenantsTest : public DaemonTest {
 protected:
  void SetUp() override {}

  // On two CPU slots and no GPU, unless `yaml` says otherwise. An "@" there is the test's folder.
  void configure(std::string yaml) const;
  // Tenants by name with their rules. Each has a socket of that name, and may run commands.
  static std::string tenant_yaml(const std::map<std::string, std::string>& tenants);
  void serve_with(const std::string& yaml, std::vector<std::string> environment = {});
  void restart() { start_daemon({"--config", path("config.yaml")}, environment_); }

  // In the test's folder, and with `tenant` through the socket of that name in it.
  Background begin(const Arguments& arguments, const std::string& tenant = {}) const;
  Ran call(const Arguments& arguments, const std::string& tenant = {}) const {
    return begin(arguments, tenant).finish();
  }

  // Of a shell script. Returns what was printed, which is the id.
  std::string submit(const std::string& script, Arguments options = {},
                     const std::string& tenant = {}) const;

  // A script that stays until `open_gate`, or until the test has ended.
  static constexpr const char* kStay =
      "while [ ! -e gate ] && [ -e config.yaml ]; do sleep 0.02; done";
  void open_gate() const { write("gate", ""); }

  Json job(const std::string& id) const { return json_of({"why", id, "--json"}); }
  bool reaches(const std::string& id, const std::string& state) const;

  // Once a job has written it.
  pid_t pid_in(const std::string& name) const;

  // The daemon's, once it has let go of the clients that have just ended.
  Footprint resting_footprint() const;

  // Every slot is free, and a job can use them all.
  void expect_idle() const;

 private:
  std::vector<std::string> environment_;
};

}  // namespace ct::test
