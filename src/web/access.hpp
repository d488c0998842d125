// Who may see what, by a request's headers.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace ct::web {

enum class Credential : std::uint8_t { none, wrong, token };

// How long this takes tells nothing of `token`. Other schemes than Bearer are a proxy's business.
Credential credential_in(std::optional<std::string_view> authorization, std::string_view token);

// Whether a Host header is one that no outsider's DNS answers for. Any other could be a web page's
// own, pointed at this machine so that a browser here reads the server for it.
bool is_beyond_rebinding(std::string_view host_header);

}  // namespace ct::web
