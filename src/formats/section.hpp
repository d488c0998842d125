// Reads the values of one YAML map. Every refusal names the line and the key.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.hpp"
#include "formats/yaml.hpp"

namespace ct::formats {

struct Range {
  double min = 0;
  double max = 0;
  bool whole = false;
};

// The keys of one kind of map. `place` completes "it belongs ...".
struct Layout {
  std::string place;
  std::vector<std::string> keys;
};

// A reader leaves `value` as it is if the key is absent.
class Section {
 public:
  // Refuses a key that is not in `layout`, and says so if one of `others` has it. A null or empty
  // node has no keys. The node must outlive the section.
  static Result<Section> open(const YamlNode* node, const Layout& layout,
                              std::span<const Layout> others);

  const YamlNode* find(std::string_view key) const { return node_ ? node_->find(key) : nullptr; }

  Result<void> read(std::string_view key, Range range, double& value) const;
  Result<void> read(std::string_view key, bool& value) const;
  Result<void> read(std::string_view key, std::string& value) const;
  Result<void> read(std::string_view key, std::vector<std::string>& value) const;

 private:
  explicit Section(const YamlNode* node) : node_(node) {}

  const YamlNode* node_;
};

// Such as "line 3: slots is 'many'; write a number".
tl::unexpected<Error> refuse(const YamlNode& node, std::string_view advice);

}  // namespace ct::formats
