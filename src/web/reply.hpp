// Sends an answer, with the headers that all have.
#pragma once

#include <cstdint>
#include <string_view>

struct evhttp_request;

namespace ct::web {

inline constexpr const char* kPlainText = "text/plain; charset=utf-8";

enum class Status : std::uint16_t {
  ok = 200,
  unauthorized = 401,
  forbidden = 403,
  not_found = 404,
  method_not_allowed = 405,
  unavailable = 503,
};

// Both end the request, whether or not its client is still there.
void reply(evhttp_request* request, Status status, const char* type, std::string_view body);
void refuse(evhttp_request* request, Status status, std::string_view why);

}  // namespace ct::web
