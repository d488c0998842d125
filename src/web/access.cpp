#include "web/access.hpp"

#include <nettle/memops.h>
#include <nettle/sha2.h>

#include <array>

#include "core/text.hpp"

namespace ct::web {
namespace {

using Digest = std::array<std::uint8_t, SHA256_DIGEST_SIZE>;

Digest digest_of(std::string_view text) {
  sha256_ctx context{};
  sha256_init(&context);
  sha256_update(&context, text.size(), reinterpret_cast<const std::uint8_t*>(text.data()));
  Digest digest{};
  sha256_digest(&context, digest.size(), digest.data());
  return digest;
}

bool consists_of(std::string_view text, std::string_view letters) {
  return text.find_first_not_of(letters) == std::string_view::npos;
}

}  // namespace

Credential credential_in(std::optional<std::string_view> authorization, std::string_view token) {
  std::string_view rest = trim(authorization.value_or(""));
  if (to_lower(take_until(rest, ' ')) != "bearer") return Credential::none;
  const std::string_view offered = trim(rest);
  if (offered.empty()) return Credential::wrong;
  // Digests have one length, whatever is offered.
  const bool matches =
      memeql_sec(digest_of(offered).data(), digest_of(token).data(), SHA256_DIGEST_SIZE) != 0;
  return matches ? Credential::token : Credential::wrong;
}

bool is_beyond_rebinding(std::string_view host_header) {
  const std::string lowered = to_lower(trim(host_header));
  std::string_view rest = lowered;
  if (rest.starts_with('[')) return consists_of(rest, "[]:.0123456789abcdef");
  std::string_view name = take_until(rest, ':');
  if (name.ends_with('.')) name.remove_suffix(1);
  return consists_of(rest, "0123456789") &&
         (name == "localhost" || name.ends_with(".localhost") || consists_of(name, ".0123456789"));
}

}  // namespace ct::web
