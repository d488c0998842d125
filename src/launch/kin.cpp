#include "launch/kin.hpp"

#include <dirent.h>
#include <unistd.h>

#include <map>

#include "core/text.hpp"
#include "os/file.hpp"

namespace ct::launch {
namespace {

constexpr std::size_t kMaxProcBytes = std::size_t{8} << 20U;

std::string read_proc(pid_t pid, const char* file) {
  return os::read_file(fmt::format("/proc/{}/{}", pid, file), kMaxProcBytes).value_or("");
}

// 0 if it has gone.
pid_t parent_of(pid_t pid) {
  const std::string stat = read_proc(pid, "stat");
  // Its name, in brackets, may hold anything. Then come its state and its parent.
  const std::size_t name_end = stat.rfind(')');
  if (name_end == std::string::npos || name_end + 4 > stat.size()) return 0;
  std::string_view rest = std::string_view(stat).substr(name_end + 4);
  return static_cast<pid_t>(parse_unsigned(take_until(rest, ' ')).value_or(0));
}

std::vector<pid_t> all_processes() {
  std::vector<pid_t> pids;
  DIR* folder = ::opendir("/proc");
  if (folder == nullptr) return pids;
  while (const dirent* entry = ::readdir(folder)) {
    if (const auto pid = parse_unsigned(entry->d_name)) pids.push_back(static_cast<pid_t>(*pid));
  }
  ::closedir(folder);
  return pids;
}

}  // namespace

std::vector<pid_t> descendants(const std::set<pid_t>& spared) {
  std::multimap<pid_t, pid_t> children;
  for (const pid_t pid : all_processes()) {
    if (!spared.contains(pid)) children.emplace(parent_of(pid), pid);
  }
  std::vector<pid_t> found{::getpid()};
  for (std::size_t next = 0; next < found.size(); ++next) {
    const pid_t parent = found[next];
    while (auto child = children.extract(parent)) found.push_back(child.mapped());
  }
  found.erase(found.begin());
  return found;
}

std::vector<pid_t> processes_marked(const std::string& entry) {
  std::set<pid_t> own_line;
  for (pid_t pid = ::getpid(); pid != 0 && own_line.insert(pid).second;) pid = parent_of(pid);
  const std::string whole = '\0' + entry + '\0';
  std::vector<pid_t> marked = all_processes();
  std::erase_if(marked, [&](pid_t pid) {
    return own_line.contains(pid) ||
           ('\0' + read_proc(pid, "environ")).find(whole) == std::string::npos;
  });
  return marked;
}

}  // namespace ct::launch
