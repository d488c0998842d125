// The configuration's section `http`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/result.hpp"

namespace ct::formats {
struct YamlNode;
}

namespace ct::config {

struct HttpAddress {
  std::string host;        // numeric, and without brackets
  std::uint16_t port = 0;  // 0: any that is free

  bool is_ipv6() const { return host.find(':') != std::string::npos; }
  bool is_loopback() const;

  bool operator==(const HttpAddress&) const = default;
};

// [HOST:]PORT. The error's message is advice alone, for the caller to put after its subject.
Result<HttpAddress> parse_http_address(std::string_view text);

// Such as "[::1]:9400".
std::string to_string(const HttpAddress& address);

// The token in a file's bytes. The error's message completes "the token ...", and never quotes it.
Result<std::string> parse_http_token(std::string_view bytes);

struct Http {
  std::optional<HttpAddress> listen;  // empty: off
  std::string token_file;             // empty: the daemon makes a token of its own

  bool operator==(const Http&) const = default;
};

// `node` is null if the section is absent.
Result<void> read_http(const formats::YamlNode* node, Http& value);

}  // namespace ct::config
