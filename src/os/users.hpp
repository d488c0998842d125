// The system's users.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/recipe.hpp"

namespace ct::os {

// These two may block, where users are kept on another machine.

// Its number, if it has no name.
std::string user_name(std::uint32_t uid);

// By name or number, with its groups. A number that is not listed has the group of that number.
std::optional<User> find_user(std::string_view name_or_number);

// For good, and only as root. False, with errno set, if it fails.
bool become(const User& user);

}  // namespace ct::os
