#include "formats/number.hpp"

#include <charconv>
#include <string>

namespace ct::formats {
namespace {

constexpr std::size_t kMaxNumberLength = 100;

bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

bool take_separator(std::string_view& text, std::string_view other_mark) {
  return take(text, other_mark) || take(text, " ") || take(text, "'") || take(text, "\u2019") ||
         take(text, "\u00A0") || take(text, "\u202F") || take(text, "\u2009");
}

std::optional<double> read_with(std::string_view text, std::string_view mark,
                                std::string_view other_mark) {
  std::string plain;
  if (take(text, "-") || take(text, "\u2212")) {
    plain += '-';
  } else {
    take(text, "+");
  }
  const std::string_view leading = take_digits(text);
  plain += leading;
  const bool may_group = !leading.empty() && leading.size() <= 3 && leading[0] != '0';
  while (may_group && take_separator(text, other_mark)) {
    const std::string_view group = take_digits(text);
    if (group.size() != 3) return std::nullopt;
    plain += group;
  }
  if (take(text, mark)) plain.append(".").append(take_digits(text));
  if (!text.empty() && text[0] != 'e' && text[0] != 'E') return std::nullopt;
  plain += text;
  double value = 0;
  const char* end = plain.data() + plain.size();
  const auto [stop, error] = std::from_chars(plain.data(), end, value);
  if (error != std::errc{} || stop != end) return std::nullopt;
  return value + 0.0;  // turns -0 into 0
}

}  // namespace

NumberReadings read_number(std::string_view text) {
  if (text.size() > kMaxNumberLength) return {};
  take(text, "'");  // marks a number as text in a spreadsheet
  return {read_with(text, ".", ","), read_with(text, ",", ".")};
}

}  // namespace ct::formats
