// YAML as a small tree that remembers where each part came from.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.hpp"

namespace ct::formats {

inline constexpr std::size_t kMaxYamlBytes = std::size_t{256} << 10U;

// Replaces a value of the YAML before it is read. The key is a path, as in "overheads.load_ms".
struct Override {
  std::string key;
  std::string value;
};

struct YamlNode {
  enum class Kind : std::uint8_t { empty, text, list, map };

  Kind kind = Kind::empty;
  std::string key;    // in its parent, if that is a map
  std::string where;  // such as "line 3", to open a message
  std::string text;
  std::vector<YamlNode> children;
  bool added = false;  // by an override, as the file lacked it

  // Whatever its letter case and punctuation. Null if there is none.
  const YamlNode* find(std::string_view child_key) const;
};

// One document, in any encoding that editors save. Aliases are expanded, and no key stands twice.
Result<YamlNode> parse_yaml(std::string_view bytes);

// Adds the keys that are missing: whoever reads the tree tells whether they are known.
Result<void> set_value(YamlNode& root, const Override& change);

}  // namespace ct::formats
