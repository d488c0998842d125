// For writing listings.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

namespace ct::daemon {

using Json = nlohmann::ordered_json;

template <typename T>
Json value_if(bool known, const T& value) {
  return known ? Json(value) : Json();
}

template <typename T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

inline std::string dump(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace ct::daemon
