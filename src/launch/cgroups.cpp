#include "launch/cgroups.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "core/text.hpp"
#include "os/file.hpp"

namespace ct::launch {
namespace {

// In version 2, a group with processes cannot hand controllers down, so the daemon moves here.
constexpr std::string_view kDaemonLeaf = "/cotenant-daemon";

std::string get(const std::string& file) {
  return std::string(trim(os::read_file(file, std::size_t{8} << 20U).value_or("")));
}

Result<os::Fd> open_to_write(const std::string& file) {
  const std::string action = "open " + file;
  return os::own(::open(file.c_str(), O_WRONLY | O_CLOEXEC), action);
}

Result<void> set(const std::string& file, std::string_view value) {
  CT_ASSIGN(const os::Fd fd, open_to_write(file));
  if (::write(fd.get(), value.data(), value.size()) >= 0) return {};
  const int cause = errno;
  return os::system_error(fmt::format("write '{}' to {}", value, file), cause);
}

bool make(const std::string& folder) {
  return ::mkdir(folder.c_str(), 0755) == 0 || errno == EEXIST;
}

bool lists(std::string_view words, char separator, std::string_view word) {
  while (!words.empty()) {
    if (take_until(words, separator) == word) return true;
  }
  return false;
}

std::vector<pid_t> members_of(const std::string& group) {
  std::vector<pid_t> pids;
  const std::string text = get(group + "/cgroup.procs");
  for (std::string_view lines = text; !lines.empty();) {
    // 0 stands for a process of another namespace.
    if (const auto pid = parse_unsigned(take_until(lines, '\n')).value_or(0))
      pids.push_back(static_cast<pid_t>(pid));
  }
  return pids;
}

// With an empty `controller`, in version 2.
std::string own_folder(std::string_view mounts, std::string_view memberships,
                       std::string_view controller) {
  std::string_view path;
  while (!memberships.empty() && path.empty()) {
    std::string_view line = take_until(memberships, '\n');
    take_until(line, ':');
    const std::string_view controllers = take_until(line, ':');
    if (controller.empty() ? controllers.empty() : lists(controllers, ',', controller)) path = line;
  }
  while (!mounts.empty() && !path.empty()) {
    std::string_view line = take_until(mounts, '\n');
    const std::size_t dash = line.find(" - ");
    if (dash == std::string_view::npos) continue;
    std::string_view kind = line.substr(dash + 3);
    if (take_until(kind, ' ') != (controller.empty() ? "cgroup2" : "cgroup")) continue;
    take_until(kind, ' ');
    if (!controller.empty() && !lists(kind, ',', controller)) continue;
    for (int field = 0; field < 3; ++field) take_until(line, ' ');
    // A container may see only its own part of the tree.
    std::string_view root = take_until(line, ' ');
    if (root == "/") root = {};
    if (!path.starts_with(root) || (path.size() > root.size() && path[root.size()] != '/'))
      continue;
    const std::string_view below = path.substr(root.size());
    return fmt::format("{}{}", take_until(line, ' '), below == "/" ? "" : below);
  }
  return {};
}

std::string list_of(std::vector<std::uint32_t> cpus) {
  std::ranges::sort(cpus);
  cpus.erase(std::unique(cpus.begin(), cpus.end()), cpus.end());
  std::string text;
  for (const std::uint32_t cpu : cpus) text += fmt::format("{}{}", text.empty() ? "" : ",", cpu);
  return text;
}

}  // namespace

OwnCgroups OwnCgroups::find(std::string_view mounts, std::string_view memberships) {
  return {own_folder(mounts, memberships, "cpuset"), own_folder(mounts, memberships, "memory"),
          own_folder(mounts, memberships, "")};
}

Cgroup::~Cgroup() {
  for (const std::string& folder : to_remove_) ::rmdir(folder.c_str());
}

bool Cgroup::join() const {
  return std::ranges::all_of(doors_,
                             [](const os::Fd& door) { return ::write(door.get(), "0", 1) == 1; });
}

bool Cgroup::ran_out_of_memory() const {
  if (memory_events_.empty()) return false;
  const std::string events = get(memory_events_);
  return events.find("oom_kill ") != std::string::npos && !lists(events, '\n', "oom_kill 0");
}

Cgroups::Cgroups(const OwnCgroups& own, const std::string& name) {
  if (own.cpuset.empty() && own.memory.empty()) {
    if (!own.unified.empty()) open_unified(own.unified, name);
    return;
  }
  if (const std::string folder = own.cpuset + "/" + name; !own.cpuset.empty() && make(folder)) {
    memory_nodes_ = get(own.cpuset + "/cpuset.mems");
    if (set(folder + "/cpuset.cpus", get(own.cpuset + "/cpuset.cpus")) &&
        set(folder + "/cpuset.mems", memory_nodes_)) {
      cpuset_ = folder;
    } else {
      ::rmdir(folder.c_str());
    }
  }
  if (const std::string folder = own.memory + "/" + name; !own.memory.empty() && make(folder))
    memory_ = folder;
}

void Cgroups::open_unified(std::string own, const std::string& name) {
  if (own.ends_with(kDaemonLeaf)) own.resize(own.size() - kDaemonLeaf.size());
  const std::string controllers = get(own + "/cgroup.controllers");
  if (!lists(controllers, ' ', "cpuset") && !lists(controllers, ' ', "memory")) return;
  const std::string folder = own + "/" + name;

  // Only the root has no type, and only it may keep its processes. Nobody else's are moved.
  if (::access((own + "/cgroup.type").c_str(), F_OK) == 0) {
    const std::vector<pid_t> present = members_of(own);
    const auto is_ours = [](pid_t pid) { return pid == ::getpid() || pid == ::getppid(); };
    const std::string leaf = own + std::string(kDaemonLeaf);
    if (!std::ranges::all_of(present, is_ours) || !make(leaf)) return;
    for (const pid_t pid : present) {
      if (!set(leaf + "/cgroup.procs", std::to_string(pid))) return;
    }
  }
  if (!make(folder)) return;
  unified_ = true;
  const auto hand_down = [&](const char* change) {
    return set(own + "/cgroup.subtree_control", change) &&
           set(folder + "/cgroup.subtree_control", change);
  };
  if (hand_down("+cpuset")) cpuset_ = folder;
  if (hand_down("+memory")) memory_ = folder;
  if (cpuset_.empty() && memory_.empty()) ::rmdir(folder.c_str());
}

Result<Cgroup> Cgroups::prepare(const Request& request) const {
  const bool confines = !cpuset_.empty() && !request.cpus.empty();
  const bool limits = !memory_.empty() && request.memory_bytes > 0;
  // Making a cpuset costs more than a short job, so a slot's is kept. Memory is counted afresh.
  const std::string name =
      limits ? fmt::format("/job-{}", ::getpid()) : fmt::format("/slot-{}", request.first_slot);
  Cgroup group;
  const auto add = [&](const std::string& folder) -> Result<void> {
    if (unified_ && !group.doors_.empty()) return {};
    if (!make(folder)) {
      const int cause = errno;
      return os::system_error("create " + folder, cause);
    }
    if (limits) group.to_remove_.push_back(folder);
    // Moving one thread, where that is possible, spares a lock that can take many milliseconds.
    CT_ASSIGN(group.doors_.emplace_back(),
              open_to_write(folder + (unified_ ? "/cgroup.procs" : "/tasks")));
    return {};
  };
  if (confines) {
    const std::string folder = cpuset_ + name;
    CT_TRY(add(folder));
    if (const std::string cpus = list_of(request.cpus); get(folder + "/cpuset.cpus") != cpus) {
      if (!unified_) CT_TRY(set(folder + "/cpuset.mems", memory_nodes_));
      CT_TRY(set(folder + "/cpuset.cpus", cpus));
    }
  }
  if (limits) {
    const std::string folder = memory_ + name;
    const std::string bytes = std::to_string(request.memory_bytes);
    CT_TRY(add(folder));
    CT_TRY(set(folder + (unified_ ? "/memory.max" : "/memory.limit_in_bytes"), bytes));
    // These are missing where swap is not counted.
    std::ignore = unified_ ? set(folder + "/memory.swap.max", "0")
                           : set(folder + "/memory.memsw.limit_in_bytes", bytes);
    group.memory_events_ = folder + (unified_ ? "/memory.events" : "/memory.oom_control");
  }
  return group;
}

std::vector<std::string> Cgroups::groups() const {
  namespace fs = std::filesystem;
  std::vector<std::string> found;
  for (const std::string& folder : std::set{cpuset_, memory_}) {
    std::error_code error;
    for (fs::directory_iterator next(folder, error), end; next != end; next.increment(error)) {
      if (next->is_directory(error)) found.push_back(next->path());
    }
  }
  return found;
}

std::vector<pid_t> Cgroups::members() const {
  std::vector<pid_t> pids;
  for (const std::string& group : groups())
    std::ranges::copy(members_of(group), std::back_inserter(pids));
  return pids;
}

void Cgroups::remove_all() const {
  for (const std::string& group : groups()) ::rmdir(group.c_str());
  for (const std::string& folder : {cpuset_, memory_}) ::rmdir(folder.c_str());
}

}  // namespace ct::launch
