// The daemon's YAML.
#include "config/config.hpp"

#include "fuzz.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace ct;
  const auto parsed =
      config::parse(fuzz::text_of(data, size), [](std::string_view name) -> std::optional<User> {
        if (name.size() > 4) return std::nullopt;
        return User{static_cast<std::uint32_t>(parse_unsigned(name).value_or(1000 + name.size()))};
      });
  if (!fuzz::accepted(parsed)) return 0;
  const config::Device devices[] = {{"gpu0", DeviceKind::cuda, 8}, {"cpu", DeviceKind::cpu, 4}};
  std::vector<std::string> warnings;
  if (!fuzz::accepted(config::check_against(*parsed, devices, warnings))) return 0;
  fuzz::check_notes(warnings);
  std::uint32_t guaranteed = 0;
  for (const config::Tenant& tenant : parsed->tenants) {
    CT_ASSERT(tenant.rules.weight > 0 && tenant.rules.time_limit.value_or(Nanos(1)) > Nanos{});
    CT_ASSERT(!tenant.socket || !tenant.socket->run_as || tenant.socket->run_as->uid != 0);
    guaranteed += tenant.rules.guaranteed.on("cpu", DeviceKind::cpu).value_or(0);
  }
  CT_ASSERT(guaranteed <= 4);
  return 0;
}
