// The settings that follow a policy's name, as in "crow:fitness=printed:alpha=0.8".
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.hpp"

namespace ct {

// A policy asks for each setting that it has. Whatever it did not ask for is then a mistake.
class PolicySettings {
 public:
  static Result<PolicySettings> parse(std::string_view spec);

  const std::string& policy() const { return policy_; }

  // Empty if it was not given.
  Result<std::optional<double>> number(std::string_view key, double least, double most);
  Result<std::optional<std::uint32_t>> count(std::string_view key, std::uint32_t least,
                                             std::uint32_t most);
  // The index of its value; 0 if it was not given.
  Result<std::size_t> choice(std::string_view key, std::span<const std::string_view> values);

  Result<void> check_all_known() const;

 private:
  struct Setting {
    std::string key;
    std::string value;
  };

  const Setting* ask(std::string_view key);

  std::string policy_;
  std::vector<Setting> given_;
  std::vector<std::string> asked_;
};

}  // namespace ct
