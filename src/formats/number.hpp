// Numbers as spreadsheets write them in any locale.
#pragma once

#include <optional>
#include <string_view>

namespace ct::formats {

// What a text means under each decimal mark: "1,234" is 1234 or 1.234, "1,5" only 1.5, and "nan"
// neither. The other mark, spaces and apostrophes may separate thousands. Values are finite.
struct NumberReadings {
  std::optional<double> with_point;
  std::optional<double> with_comma;

  bool any() const { return with_point || with_comma; }
  bool ambiguous() const { return with_point && with_comma && with_point != with_comma; }
};

NumberReadings read_number(std::string_view text);

// Such cells are most of a wide table, and worth a short cut.
inline bool is_one_digit(std::string_view text) {
  return text.size() == 1 && text[0] >= '0' && text[0] <= '9';
}

}  // namespace ct::formats
