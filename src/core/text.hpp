// Small helpers for messages and parsers.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace ct {

std::string_view trim(std::string_view text);
std::string to_lower(std::string_view text);
std::string join(std::span<const std::string> parts, std::string_view separator);

// Returns what comes before the first `separator`, or all, and leaves what follows it in `text`.
std::string_view take_until(std::string_view& text, char separator);

// Digits only.
std::optional<std::uint64_t> parse_unsigned(std::string_view text);

// A C identifier.
bool is_identifier(std::string_view text);

// Someone else's text, made safe for a terminal or JSON: control characters and bytes that are not
// UTF-8 become '?', and it is cut to `max_bytes`.
std::string printable(std::string_view text, std::size_t max_bytes = 200);

// The candidate that `typed` is most likely a slip for, if any is close.
std::optional<std::string> closest(std::string_view typed, std::span<const std::string> candidates);

// Such as "1.5 MiB".
std::string format_bytes(std::uint64_t bytes);

}  // namespace ct
