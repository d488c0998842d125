// The rows of a trace that cannot be used, counted by reason.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.hpp"

namespace ct::formats {

class SkippedRows {
 public:
  explicit SkippedRows(bool strict) : strict_(strict) {}

  // An error if it is strict. Equal reasons are counted together, with the first one's `detail`.
  Result<void> add(std::size_t line, std::string_view reason, std::string_view detail = {});

  // For a row that is sound, but is no job: never an error.
  void pass_over(std::size_t line, std::string_view reason, std::string_view detail = {});

  std::size_t count() const;

  // One for each reason, with its count and its first lines.
  std::vector<std::string> notes() const;

  // For a file that has no other rows.
  Error nothing_left() const;

 private:
  struct Kind {
    std::string reason;
    std::string detail;
    std::size_t count = 0;
    std::vector<std::string> lines;
  };

  bool strict_;
  std::vector<Kind> kinds_;
};

}  // namespace ct::formats
