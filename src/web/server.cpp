#include "web/server.hpp"

#include <arpa/inet.h>
#include <sys/socket.h>

#include <map>

#include "web/access.hpp"
#include "web/connections.hpp"
#include "web/page.hpp"
#include "web/reply.hpp"
#include "web/routes.hpp"

namespace ct::web {
namespace {

// Browsers send every cookie of localhost, whichever port set it.
constexpr ev_ssize_t kMaxHeaderBytes = 16 << 10;
constexpr ev_ssize_t kMaxBodyBytes = 1 << 10;
constexpr int kIdleSeconds = 10;

bool listens_on_loopback(int listener) {
  sockaddr_storage name{};
  socklen_t bytes = sizeof name;
  ::getsockname(listener, reinterpret_cast<sockaddr*>(&name), &bytes);
  if (name.ss_family == AF_INET)
    return ntohl(reinterpret_cast<sockaddr_in&>(name).sin_addr.s_addr) >> 24U == IN_LOOPBACKNET;
  const in6_addr& host = reinterpret_cast<sockaddr_in6&>(name).sin6_addr;
  return IN6_IS_ADDR_LOOPBACK(&host) ||
         (IN6_IS_ADDR_V4MAPPED(&host) && host.s6_addr[12] == IN_LOOPBACKNET);
}

std::optional<std::string_view> header_of(evhttp_request* request, const char* name) {
  const char* value = evhttp_find_header(evhttp_request_get_input_headers(request), name);
  return value == nullptr ? std::nullopt : std::optional<std::string_view>(value);
}

std::string_view path_of(evhttp_request* request) {
  const char* path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
  return path == nullptr ? "" : path;
}

class Router {
 public:
  explicit Router(const Setup& setup)
      : setup_(setup), checks_host_(listens_on_loopback(setup.listener.get())) {}

  Result<void> open_feeds(event_base& base) {
    for (Route& route : routes(setup_.daemon_socket)) {
      CT_ASSIGN(auto feed, Feed::create(base, route.pace, std::move(route.fetch)));
      sources_.emplace(route.path, Source{route.type, route.heeds_token, std::move(feed)});
    }
    return {};
  }

  void answer(evhttp_request* request) {
    const evhttp_cmd_type method = evhttp_request_get_command(request);
    if (method != EVHTTP_REQ_GET && method != EVHTTP_REQ_HEAD)
      return refuse(request, Status::method_not_allowed, "this server is read-only; use GET");
    const Credential credential = credential_in(header_of(request, "Authorization"), setup_.token);
    // Browsers always name a host.
    if (checks_host_ && credential != Credential::token &&
        !is_beyond_rebinding(header_of(request, "Host").value_or("localhost"))) {
      return refuse(request, Status::forbidden,
                    "this server does not go by that name; ask for localhost, or send the token");
    }
    const std::string_view path = path_of(request);
    if (const auto source = sources_.find(path); source != sources_.end())
      return answer_from(source->second, request, credential);
    if (const auto file = find_page_file(path))
      return reply(request, Status::ok, file->type, file->bytes);
    refuse(request, Status::not_found, "there is no such page; try /, /metrics or /healthz");
  }

 private:
  struct Source {
    const char* type;
    bool heeds_token;
    std::unique_ptr<Feed> feed;
  };

  static void answer_from(const Source& source, evhttp_request* request, Credential credential) {
    if (source.heeds_token && credential == Credential::wrong) {
      return refuse(request, Status::unauthorized,
                    "the token is wrong; an operator gets it from `cotenant dashboard`");
    }
    source.feed->get([request, credential, type = source.type](const Result<Views>& views) {
      if (!views) return refuse(request, Status::unavailable, views.error().message);
      reply(request, Status::ok, type,
            credential == Credential::token ? views->with_token : views->for_anyone);
    });
  }

  const Setup& setup_;
  bool checks_host_;
  std::map<std::string, Source, std::less<>> sources_;
};

}  // namespace

Result<void> serve(const Setup& setup) {
  // Its warnings are about single requests, with which anyone could fill the daemon's log.
  event_set_log_callback([](int severity, const char* message) {
    if (severity == EVENT_LOG_ERR) fmt::print(stderr, "cotenant: libevent: {}\n", message);
  });
  const EventBase base(event_base_new());
  if (!base) return os::system_error("make an event loop");
  Router router(setup);
  CT_TRY(router.open_feeds(*base));
  Connections connections(*base);
  const HttpServer server(evhttp_new(base.get()));
  if (!server) return os::system_error("make an HTTP server");
  evhttp_set_max_headers_size(server.get(), kMaxHeaderBytes);
  evhttp_set_max_body_size(server.get(), kMaxBodyBytes);
  evhttp_set_timeout(server.get(), kIdleSeconds);
  // The router refuses the others, in better words.
  evhttp_set_allowed_methods(server.get(), UINT16_MAX);
  evhttp_set_gencb(
      server.get(),
      [](evhttp_request* request, void* self) { static_cast<Router*>(self)->answer(request); },
      &router);
  CT_TRY(connections.accept(*server, setup.listener.get()));
  event_base_dispatch(base.get());
  return os::system_error("wait for requests");
}

}  // namespace ct::web
