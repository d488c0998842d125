#include "config/config.hpp"

#include <gmock/gmock.h>

#include "core/text.hpp"

namespace ct::config {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

std::optional<User> find_user(std::string_view name) {
  if (const auto uid = parse_unsigned(name)) return User{static_cast<std::uint32_t>(*uid)};
  if (name == "root") return User{0, 0};
  if (name == "ana") return User{1000, 100};
  if (name == "bo") return User{1001, 100};
  return std::nullopt;
}

const std::vector<Device> kDevices{{"gpu0", DeviceKind::cuda, 8}, {"cpu", DeviceKind::cpu, 4}};

std::string refusal(const std::string& yaml) {
  std::vector<std::string> warnings;
  const auto checked = parse(yaml, find_user).and_then([&](const Config& config) {
    return check_against(config, kDevices, warnings);
  });
  return checked ? "(accepted)" : checked.error().message;
}

TEST(Configuration, TenantsInheritTheDefaultsAndMayLiftThem) {
  const Config config = parse(R"(
defaults: {time_limit: 1h, max_slots: 2, memory: 2GiB}
tenants:
  vision:
    users: [bo, 77]
    weight: 3
    guaranteed: {gpu: 4, gpu1: 2, fpga: 1}
    max_slots: none
    time_limit: unlimited
    budget: {slot_time: 100h, per: 7d}
  ana:
  builds: {socket: /run/builds.sock, run_as: 900, socket_mode: 0666}
)",
                              find_user)
                            .value();
  const Tenant& vision = config.tenants.at(0);
  EXPECT_THAT(vision.users, ElementsAre(1001, 77));
  EXPECT_EQ(vision.rules.guaranteed.on("gpu0", DeviceKind::cuda), 4);
  EXPECT_EQ(vision.rules.guaranteed.on("gpu1", DeviceKind::cuda), 2);
  EXPECT_FALSE(vision.rules.guaranteed.on("cpu", DeviceKind::cpu));
  EXPECT_FALSE(vision.rules.max_slots.on("cpu", DeviceKind::cpu) || vision.rules.time_limit);
  EXPECT_EQ(vision.rules.memory_bytes, std::uint64_t{2} << 30U);
  EXPECT_EQ(vision.rules.budget->period, 168h);
  EXPECT_THAT(config.tenants.at(1).users, ElementsAre(1000));
  EXPECT_EQ(config.tenants.at(1).rules.time_limit, 1h);
  EXPECT_EQ(config.tenants.at(2).socket->mode, 0666);

  std::vector<std::string> warnings;
  EXPECT_TRUE(check_against(config, kDevices, warnings));
  EXPECT_THAT(warnings, ElementsAre(AllOf(HasSubstr("line 7"), HasSubstr("gpu1"))));
}

TEST(Configuration, ReadsAsPeopleSaveIt) {
  const Config config =
      parse(
          "\xEF\xBB\xBFGPU-Sharing: Time Sliced\r\nTenants:\r\n  lab:\r\n    Users: ana, bo\r\n"
          "    Weight: 1,5\r\n",
          find_user)
          .value();
  EXPECT_EQ(config.fixed.gpu_sharing, GpuSharing::time_sliced);
  EXPECT_EQ(config.tenants.at(0).rules.weight, 1.5);
  EXPECT_THAT(config.tenants.at(0).users, ElementsAre(1000, 1001));
  EXPECT_TRUE(parse("# nothing yet\n", find_user));
}

TEST(Configuration, MistakesAreNamedWithTheirLine) {
  const std::pair<std::string, std::string> mistakes[] = {
      {"tenants:\n  ana: {wieght: 2}", "did you mean 'weight'"},
      {"\nweight: 2", "under a tenant's name"},
      {"tenants:\n  ana: {weight: 0}", "weight is '0'"},
      {"tenants:\n  ana: {memory: 2000}", "with its unit"},
      {"tenants:\n  ana: {time_limit: soon}", "such as 500ms"},
      {"tenants:\n  ana: {max_slots: {tpu: 1}}", "unknown key 'tpu'"},
      {"tenants:\n  lab: {users: [ana, cy]}", "'cy'"},
      {"tenants:\n  lab: {weight: 2}", "users or a socket"},
      {"tenants: {ana: ,\n  lab: {users: ana}}", "in both"},
      {"tenants:\n  - ana", "each tenant's name"},
      {"tenants:\n  a b: {users: ana}", "cannot name a tenant"},
      {"tenants:\n  box: {socket: /s, run_as: root}", "would be root"},
      {"tenants:\n  box: {socket: s}", "whole path"},
      {"tenants: {ana: {guaranteed: 3},\n  bo: {guaranteed: 2}}", "5 slots of cpu"},
      {"tenants:\n  ana: {guaranteed: 2, max_slots: 1}", "make them agree"},
      {"defaults:\n  guaranteed: 1", "under tenants"},
      {"tenants:\n  ana: {budget: {per: 1d}}", "slot_time"},
      {"tenants:\n  ana: {budget: {energy: 20}}", "with its unit"},
      {"\npower_cap: 0", "more than 0"},
      {"power_cap:\n  gpu: hot", "such as 400W"},
      {"\nlog_format: xml", "text or json"},
      {"\nversion: 2", "version 1"},
      {"\ngpu_sharing: yes", "exclusive, time-sliced, mps"},
  };
  for (const auto& [yaml, words] : mistakes) {
    EXPECT_THAT(refusal(yaml), HasSubstr(words)) << yaml;
    EXPECT_THAT(refusal(yaml), testing::ContainsRegex("^line [12]: ")) << yaml;
  }
}

}  // namespace
}  // namespace ct::config
