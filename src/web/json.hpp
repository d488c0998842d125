// For reading the daemon's listings, in which anything may be null or absent, and writing answers.
#pragma once

#include <initializer_list>
#include <nlohmann/json.hpp>
#include <string>

namespace ct::web {

using Json = nlohmann::json;

// Null if `object` lacks it, or is null itself. Iterating over null visits nothing.
inline const Json& field(const Json& object, const char* key) {
  static const Json null;
  const auto found = object.find(key);
  return found == object.end() ? null : *found;
}

// Empty unless it is a string.
inline std::string text_of(const Json& object, const char* key) {
  const Json& value = field(object, key);
  return value.is_string() ? value.get<std::string>() : "";
}

// Answers name what they pass on, so that a key added to a listing is not published by accident.
inline Json pick(const Json& object, std::initializer_list<const char*> keys) {
  Json picked = Json::object();
  for (const char* key : keys) picked[key] = field(object, key);
  return picked;
}

inline std::string dump(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace ct::web
