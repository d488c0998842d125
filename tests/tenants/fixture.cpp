#include "tests/tenants/fixture.hpp"

#include <sys/stat.h>

#include "core/text.hpp"

namespace ct::test {

void TenantsTest::configure(std::string yaml) const {
  for (std::size_t at = 0; (at = yaml.find('@', at)) != std::string::npos;)
    yaml.replace(at, 1, path(""));
  if (yaml.find("cpu_slots") == std::string::npos) yaml += "\ncpu_slots: 2";
  if (yaml.find("gpus") == std::string::npos) yaml += "\ngpus: false";
  ::chmod(write("config.yaml", yaml + "\n").c_str(), 0644);
}

std::string TenantsTest::tenant_yaml(const std::map<std::string, std::string>& tenants) {
  std::string yaml = "tenants:\n";
  for (const auto& [name, rules] : tenants) {
    yaml += fmt::format("  {0}: {{socket: @{0}, {1}commands: true, {2}}}\n", name,
                        ::geteuid() == 0 ? "run_as: 54321, " : "", rules);
  }
  return yaml;
}

void TenantsTest::serve_with(const std::string& yaml, std::vector<std::string> environment) {
  configure(yaml);
  environment_ = std::move(environment);
  restart();
}

Background TenantsTest::begin(const Arguments& arguments, const std::string& tenant) const {
  return start(arguments, {"COTENANT_SOCKET=" + path(tenant.empty() ? "socket" : tenant)},
               {.folder = path("")});
}

std::string TenantsTest::submit(const std::string& script, Arguments options,
                                const std::string& tenant) const {
  options.insert(options.begin(), "submit");
  options.insert(options.end(), {"--", "sh", "-c", script});
  const Ran ran = call(options, tenant);
  EXPECT_EQ(ran.exit_code, 0) << ran.err;
  return std::string(trim(ran.out));
}

bool TenantsTest::reaches(const std::string& id, const std::string& state) const {
  Json seen;
  eventually([&] {
    return (seen = job(id)["state"]) == state || (seen != "waiting" && seen != "running");
  });
  return seen == state;
}

pid_t TenantsTest::pid_in(const std::string& name) const {
  EXPECT_TRUE(eventually([&] { return read(name).ends_with('\n'); })) << name;
  return std::stoi(read(name));
}

Footprint TenantsTest::resting_footprint() const {
  // It has dealt with all that came before this client by the time that it answers twice.
  const Client library = connect();
  Footprint footprint;
  EXPECT_TRUE(eventually([&] {
    library.query("daemon");
    const Footprint last = std::exchange(footprint, footprint_of(daemon_pid()));
    return last == footprint && footprint.descendants == 1;
  }));
  return footprint;
}

void TenantsTest::expect_idle() const {
  EXPECT_TRUE(eventually([&] { return json_of({"ps", "--json"}).empty(); })) << succeed({"ps"});
  const Json devices = json_of({"devices", "--json"});
  for (const Json& device : devices) EXPECT_EQ(device["free"], device["slots"]);
  EXPECT_EQ(call({"run", "--slots", devices.back()["slots"].dump(), "true"}).exit_code, 0);
}

}  // namespace ct::test
