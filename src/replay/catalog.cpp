#include "replay/catalog.hpp"

#include <cotenant/cotenant.hpp>
#include <nlohmann/json.hpp>

#include "core/text.hpp"

namespace ct::replay {
namespace {

using Json = nlohmann::json;

template <typename T, typename Ask>
Result<T> ask_daemon(const std::string& socket, Ask ask) {
  try {
    return ask(cotenant::Client({.socket = socket}));
  } catch (const cotenant::Error& error) {
    return fail(Error{error.status(), error.what()});
  } catch (const Json::exception& error) {
    return fail(COTENANT_VERSION,
                "the daemon's answer makes no sense ({}); restart it from this release",
                error.what());
  }
}

std::optional<double> number_or_null(const Json& value) {
  if (value.is_null()) return std::nullopt;
  return value.get<double>();
}

}  // namespace

Result<Catalog> fetch_catalog(const std::string& socket) {
  return ask_daemon<Catalog>(socket, [](const cotenant::Client& client) {
    Catalog catalog;
    for (const Json& device : Json::parse(client.query("devices"))) {
      const auto kind = device_kind_named(device.at("kind").get<std::string>());
      catalog.devices.push_back({device.at("name"), kind.value_or(DeviceKind::cpu),
                                 device.at("model"), device.at("slots"), device.at("slot")});
    }
    for (const Json& kernel : Json::parse(client.query("kernels"))) {
      catalog.kernels.push_back(
          {kernel.at("name"), kernel.at("signature"), kernel.at("variants"), kernel.at("builtin")});
    }
    const Json daemon = Json::parse(client.query("daemon"));
    catalog.policy = daemon.at("policy");
    if (daemon.contains("seed")) catalog.seed = daemon.at("seed").get<std::uint64_t>();
    return catalog;
  });
}

Result<std::vector<ModelEntry>> fetch_model(const std::string& socket) {
  return ask_daemon<std::vector<ModelEntry>>(socket, [](const cotenant::Client& client) {
    std::vector<ModelEntry> entries;
    for (const Json& row : Json::parse(client.query("model"))) {
      ModelEntry entry{row.at("device"), row.at("kernel"), row.at("observations"),
                       number_or_null(row.at("group_ms")), number_or_null(row.at("full_slowdown"))};
      for (const Json& other : row.at("beside")) {
        entry.beside.push_back({other.at("kernel"), other.at("slowdown")});
      }
      entries.push_back(std::move(entry));
    }
    return entries;
  });
}

Result<std::vector<DeviceEntry>> find_devices(const Catalog& catalog, const std::string& wanted) {
  std::vector<DeviceEntry> found;
  std::vector<std::string> names;
  for (const DeviceEntry& device : catalog.devices) {
    names.push_back(device.name);
    if (wanted.empty() || wanted == device.name || wanted == name_of(device.kind))
      found.push_back(device);
  }
  if (!found.empty()) return found;
  return fail(COTENANT_NOT_FOUND, "there is no device '{}'; choose one of: {}", printable(wanted),
              join(names, ", "));
}

Result<KernelEntry> find_kernel(const Catalog& catalog, const std::string& name) {
  std::vector<const KernelEntry*> alike;
  std::vector<std::string> names;
  for (const KernelEntry& kernel : catalog.kernels) {
    if (kernel.name == name) return kernel;
    if (to_lower(kernel.name) == to_lower(name)) alike.push_back(&kernel);
    names.push_back(kernel.name);
  }
  if (alike.size() == 1) return *alike[0];
  if (alike.size() > 1) {
    return fail(COTENANT_INVALID, "the kernel '{}' could be {} or {}; write it in the right case",
                printable(name), alike[0]->name, alike[1]->name);
  }
  const auto guess = closest(name, names);
  return fail(COTENANT_NOT_FOUND, "there is no kernel '{}'; {}see `cotenant kernel list`",
              printable(name), guess ? fmt::format("try '{}', or ", *guess) : "");
}

}  // namespace ct::replay
