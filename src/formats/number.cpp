#include "formats/number.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <string>

namespace ct::formats {
namespace {

constexpr std::size_t kMaxNumberLength = 100;
constexpr std::size_t kMaxExactDigits = 15;  // of a whole number in a double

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

// Nearly every cell is such as "12" or "0.181", and read_with takes ten times as long.
std::optional<NumberReadings> read_plain(std::string_view text) {
  if (text.empty() || text.size() > kMaxExactDigits) return std::nullopt;
  std::uint64_t digits = 0;
  std::size_t point = text.size();
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] >= '0' && text[at] <= '9') {
      digits = digits * 10 + (text[at] - '0');
    } else if (text[at] == '.' && at < point && text.size() > 1) {
      point = at;
    } else {
      return std::nullopt;
    }
  }
  const auto whole = static_cast<double>(digits);
  if (point == text.size()) return NumberReadings{whole, whole};
  // Both are exact, so the quotient is rounded as from_chars would round it.
  double divisor = 1;
  for (std::size_t at = point + 1; at < text.size(); ++at) divisor *= 10;
  const bool may_be_thousands = point >= 1 && point <= 3 && divisor == 1000 && text[0] != '0';
  return NumberReadings{whole / divisor, may_be_thousands ? std::optional(whole) : std::nullopt};
}

// The same for a number of many digits, such as a program prints.
std::optional<NumberReadings> read_long(std::string_view text) {
  const auto is_plain = [](char c) { return (c >= '0' && c <= '9') || c == '.'; };
  if (text.size() <= kMaxExactDigits || !std::all_of(text.begin(), text.end(), is_plain)) {
    return std::nullopt;
  }
  double value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc{} || stop != end) return std::nullopt;
  const bool has_point = text.find('.') != std::string_view::npos;
  return NumberReadings{value, has_point ? std::nullopt : std::optional(value)};
}

}  // namespace

NumberReadings read_number(std::string_view text) {
  if (text.size() > kMaxNumberLength) return {};
  if (const auto plain = read_plain(text)) return *plain;
  if (const auto plain = read_long(text)) return *plain;
  take(text, "'");  // marks a number as text in a spreadsheet
  return {read_with(text, ".", ","), read_with(text, ",", ".")};
}

}  // namespace ct::formats
