// A folder that stands for /sys, with the sensors that a test puts in it.
#pragma once

#include <map>
#include <string>

#include "os/file.hpp"

namespace ct::test {

class FakeTree {
 public:
  using Files = std::map<std::string, std::string>;

  const std::string& root() const { return folder_.path(); }
  std::string path(const std::string& file) const { return root() + "/" + file; }

  // Replaces the file by a rename, so that no reader sees a part of it.
  void write(const std::string& file, const std::string& line) const {
    const std::string full = path(file);
    CT_ASSERT(os::make_folders(full.substr(0, full.rfind('/')), 0755));
    CT_ASSERT(os::write_file(full, {line, "\n"}));
  }

  // These three return the folder, within the tree.
  std::string add(const std::string& folder, const Files& files) const {
    for (const auto& [file, line] : files) write(fmt::format("{}/{}", folder, file), line);
    return folder;
  }

  // `id` is such as "intel-rapl:0" or "intel-rapl:0:1".
  std::string add_rapl(const std::string& id, const std::string& name,
                       std::int64_t microjoules = 0) const {
    return add("class/powercap/" + id, {{"name", name},
                                        {"energy_uj", std::to_string(microjoules)},
                                        {"max_energy_range_uj", std::to_string(kRaplRange)}});
  }

  std::string add_hwmon(const std::string& name, Files files) {
    files["name"] = name;
    return add(fmt::format("class/hwmon/hwmon{}", chips_++), files);
  }

  static constexpr std::int64_t kRaplRange = 262'143'328'850;

 private:
  os::TempFolder folder_ = os::TempFolder::create().value();
  int chips_ = 0;
};

}  // namespace ct::test
