// A project's folder, which is only ever read.
#pragma once

#include <filesystem>
#include <initializer_list>
#include <string>
#include <vector>

#include "artico3/project/config.hpp"

namespace ct::artico3 {

using Path = std::filesystem::path;

struct Project {
  Path folder;  // absolute
  Config config;

  Path application_folder() const;
  Path folder_of(const KernelConfig& kernel) const;
};

// `given` is the folder, or its build.cfg.
Result<Project> open_project(const std::string& given);

// The entry `name` of `folder`, in another letter case if only that exists.
Path entry_of(const Path& folder, const std::string& name);

// Sorted, with the folder's own before those of its subfolders, and none that is hidden.
// `extensions` are in lower case; with none, every file is listed.
std::vector<Path> files_under(const Path& folder,
                              std::initializer_list<std::string_view> extensions = {});

}  // namespace ct::artico3
