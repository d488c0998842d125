#include "artico3/project/project.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "os/file.hpp"

namespace ct::artico3 {
namespace {

namespace fs = std::filesystem;

// Also ends a circle of links.
constexpr int kMaxFolderDepth = 8;

std::vector<Path> entries_of(const Path& folder) {
  std::vector<Path> entries;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, absent)) {
    if (!entry.path().filename().string().starts_with('.')) entries.push_back(entry.path());
  }
  std::ranges::sort(entries);
  return entries;
}

void add_files(const Path& folder, int depth, std::vector<Path>& files) {
  const std::vector<Path> entries = entries_of(folder);
  std::error_code ignored;
  for (const Path& entry : entries) {
    if (fs::is_regular_file(entry, ignored)) files.push_back(entry);
  }
  for (const Path& entry : entries) {
    if (depth < kMaxFolderDepth && fs::is_directory(entry, ignored))
      add_files(entry, depth + 1, files);
  }
}

tl::unexpected<Error> no_project(const Path& folder) {
  std::vector<std::string> inside;
  for (const Path& entry : entries_of(folder)) {
    if (std::error_code ignored; fs::exists(entry / "build.cfg", ignored))
      inside.push_back(printable(entry.filename().string()));
  }
  return fail(COTENANT_NOT_FOUND, "{} has no build.cfg; name a project's own folder{}",
              folder.string(), inside.empty() ? "" : ", such as its " + join(inside, ", "));
}

}  // namespace

Path entry_of(const Path& folder, const std::string& name) {
  if (std::error_code ignored; fs::exists(folder / name, ignored)) return folder / name;
  for (const Path& entry : entries_of(folder)) {
    if (to_lower(entry.filename().string()) == to_lower(name)) return entry;
  }
  return folder / name;
}

std::vector<Path> files_under(const Path& folder,
                              std::initializer_list<std::string_view> extensions) {
  std::vector<Path> files;
  add_files(folder, 0, files);
  std::erase_if(files, [&](const Path& file) {
    return extensions.size() > 0 &&
           std::ranges::count(extensions, to_lower(file.extension().string())) == 0;
  });
  return files;
}

Path Project::application_folder() const {
  return entry_of(entry_of(folder, "src"), "application");
}

Path Project::folder_of(const KernelConfig& kernel) const {
  return entry_of(entry_of(entry_of(folder, "src"), "a3_" + kernel.name),
                  std::string(name_of(kernel.source)));
}

Result<Project> open_project(const std::string& given) {
  std::error_code error;
  const Path path = fs::canonical(given, error);
  if (error) {
    return fail(COTENANT_NOT_FOUND, "cannot open {}: {}; name the folder that has build.cfg",
                printable(given), error.message());
  }
  const bool is_folder = fs::is_directory(path, error);
  const Path file = is_folder ? entry_of(path, "build.cfg") : path;
  if (!fs::exists(file, error)) return no_project(path);
  CT_ASSIGN(const std::string bytes, os::read_file(file, kMaxConfigBytes));
  Result<Config> config = parse_config(bytes);
  if (!config) return fail(config.error().status, "{}: {}", file.string(), config.error().message);
  return Project{file.parent_path(), std::move(*config)};
}

}  // namespace ct::artico3
