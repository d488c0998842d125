#include "web/reply.hpp"

#include <event2/buffer.h>
#include <event2/http.h>

#include <string>

namespace ct::web {
namespace {

constexpr const char* kContentPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

}  // namespace

void reply(evhttp_request* request, Status status, const char* type, std::string_view body) {
  const auto add = [headers = evhttp_request_get_output_headers(request)](const char* name,
                                                                          const char* value) {
    evhttp_add_header(headers, name, value);
  };
  add("Content-Type", type);
  add("Content-Length", std::to_string(body.size()).c_str());
  add("Cache-Control", "no-store");
  add("Content-Security-Policy", kContentPolicy);
  add("Cross-Origin-Resource-Policy", "same-origin");
  add("Referrer-Policy", "no-referrer");
  add("X-Content-Type-Options", "nosniff");
  // With one request to a connection, an old connection is never a busy one.
  add("Connection", "close");
  if (status == Status::unauthorized) add("WWW-Authenticate", "Bearer realm=\"cotenant\"");
  if (status == Status::method_not_allowed) add("Allow", "GET, HEAD");
  if (evhttp_request_get_command(request) != EVHTTP_REQ_HEAD)
    evbuffer_add(evhttp_request_get_output_buffer(request), body.data(), body.size());
  evhttp_send_reply(request, static_cast<int>(status), nullptr, nullptr);
}

void refuse(evhttp_request* request, Status status, std::string_view why) {
  reply(request, status, kPlainText, std::string(why) + "\n");
}

}  // namespace ct::web
