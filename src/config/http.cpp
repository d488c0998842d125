#include "config/http.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <array>

#include "config/values.hpp"
#include "core/text.hpp"

namespace ct::config {
namespace {

constexpr std::size_t kMinTokenBytes = 16;
constexpr std::size_t kMaxTokenBytes = 512;

// In its shortest form, so that one address has one spelling.
std::optional<std::string> numeric_host(int family, std::string_view host) {
  in6_addr binary{};
  std::array<char, INET6_ADDRSTRLEN> text{};
  if (::inet_pton(family, std::string(host).c_str(), &binary) != 1) return std::nullopt;
  return ::inet_ntop(family, &binary, text.data(), text.size());
}

Result<std::string> parse_http_host(std::string_view host) {
  if (host.empty() || to_lower(host) == "localhost") return "127.0.0.1";
  const bool in_brackets = host.starts_with('[') && host.ends_with(']');
  const auto numeric = in_brackets ? numeric_host(AF_INET6, host.substr(1, host.size() - 2))
                                   : numeric_host(AF_INET, host);
  if (numeric) return *numeric;
  return fail(COTENANT_INVALID,
              "write the host as localhost or in numbers, as in 127.0.0.1:9400 or [::1]:9400");
}

}  // namespace

bool HttpAddress::is_loopback() const {
  return host.starts_with("127.") || host == "::1" || host.starts_with("::ffff:127.");
}

Result<HttpAddress> parse_http_address(std::string_view text) {
  text = trim(text);
  const std::size_t colon = text.rfind(':');
  const bool has_host = colon != std::string_view::npos;
  const auto port = parse_unsigned(has_host ? text.substr(colon + 1) : text);
  if (!port || *port > UINT16_MAX) {
    return fail(COTENANT_INVALID,
                "write PORT or HOST:PORT, with a port up to 65535, as in 9400 or 127.0.0.1:9400");
  }
  CT_ASSIGN(std::string host, parse_http_host(text.substr(0, has_host ? colon : 0)));
  return HttpAddress{std::move(host), static_cast<std::uint16_t>(*port)};
}

std::string to_string(const HttpAddress& address) {
  return address.is_ipv6() ? fmt::format("[{}]:{}", address.host, address.port)
                           : fmt::format("{}:{}", address.host, address.port);
}

Result<std::string> parse_http_token(std::string_view bytes) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (bytes.starts_with(kByteOrderMark)) bytes.remove_prefix(kByteOrderMark.size());
  const std::string_view token = trim(bytes);
  if (!std::ranges::all_of(token, [](char letter) { return letter > ' ' && letter <= '~'; }))
    return fail(COTENANT_INVALID, "is not one word of ASCII, so no header could carry it");
  if (token.size() < kMinTokenBytes || token.size() > kMaxTokenBytes) {
    return fail(COTENANT_INVALID, "has {} characters, and needs from {} to {}", token.size(),
                kMinTokenBytes, kMaxTokenBytes);
  }
  return std::string(token);
}

Result<void> read_http(const formats::YamlNode* node, Http& value) {
  if (node != nullptr && node->kind == YamlNode::Kind::text)
    return refuse(*node, "write {listen: 9400}, or the like");
  CT_ASSIGN(const Section section,
            Section::open(node, {"under http", {"listen", "token_file"}}, {}));
  if (const YamlNode* listen = section.find("listen")) {
    const auto address = parse_http_address(listen->text);
    if (!address) return refuse(*listen, address.error().message);
    value.listen = *address;
  }
  return read_path(section, "token_file", value.token_file);
}

}  // namespace ct::config
