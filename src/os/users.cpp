#include "os/users.hpp"

#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include <array>

#include "core/text.hpp"

namespace ct::os {
namespace {

struct Entry {
  passwd fields{};
  passwd* found = nullptr;
  std::array<char, 16384> storage{};
};

}  // namespace

std::string user_name(std::uint32_t uid) {
  Entry entry;
  ::getpwuid_r(uid, &entry.fields, entry.storage.data(), entry.storage.size(), &entry.found);
  return entry.found == nullptr ? std::to_string(uid) : printable(entry.found->pw_name);
}

std::optional<User> find_user(std::string_view name_or_number) {
  Entry entry;
  if (const auto number = parse_unsigned(name_or_number)) {
    if (*number >= static_cast<uid_t>(-1)) return std::nullopt;
    const auto uid = static_cast<uid_t>(*number);
    ::getpwuid_r(uid, &entry.fields, entry.storage.data(), entry.storage.size(), &entry.found);
    if (entry.found == nullptr) return User{uid, uid};
  } else {
    ::getpwnam_r(std::string(name_or_number).c_str(), &entry.fields, entry.storage.data(),
                 entry.storage.size(), &entry.found);
    if (entry.found == nullptr) return std::nullopt;
  }
  User user{entry.found->pw_uid, entry.found->pw_gid};
  int count = 0;
  while (::getgrouplist(entry.found->pw_name, user.gid, user.groups.data(), &count) < 0)
    user.groups.resize(count);
  user.groups.resize(count);
  return user;
}

bool become(const User& user) {
  return ::setgroups(user.groups.size(), user.groups.data()) == 0 && ::setgid(user.gid) == 0 &&
         ::setuid(user.uid) == 0;
}

}  // namespace ct::os
