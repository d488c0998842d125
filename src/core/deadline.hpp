#pragma once

#include <initializer_list>
#include <optional>

#include "core/ids.hpp"

namespace ct {

// Empty stands for never.
constexpr std::optional<Nanos> first_of(std::initializer_list<std::optional<Nanos>> deadlines) {
  std::optional<Nanos> first;
  for (const std::optional<Nanos>& deadline : deadlines) {
    if (deadline && (!first || *deadline < *first)) first = deadline;
  }
  return first;
}

}  // namespace ct
