#include "web/routes.hpp"

#include "client/control.hpp"
#include "trace/fetch.hpp"
#include "web/health.hpp"
#include "web/metrics.hpp"
#include "web/model.hpp"
#include "web/reply.hpp"
#include "web/status.hpp"
#include "web/timeline.hpp"

namespace ct::web {
namespace {

using namespace std::chrono_literals;
using client::Control;

constexpr const char* kJsonType = "application/json";
constexpr const char* kMetricsType = "text/plain; version=0.0.4; charset=utf-8";

// The thread that answers for the models may be busy training them. A scrape then does without.
constexpr Nanos kTrainerPatience = 1s;

// Bounds the daemon's work and our memory in a flood of tiny jobs. The page says what is missing.
constexpr std::size_t kMostSpansFetched = 200'000;

Result<Json> parsed(const Result<std::string>& text) {
  if (!text) return fail(text.error());
  return Json::parse(*text);
}

Result<Listings> ask_listings(Control& daemon) {
  Listings listings;
  CT_ASSIGN(listings.daemon, parsed(daemon.query("daemon")));
  CT_ASSIGN(listings.devices, parsed(daemon.query("devices")));
  CT_ASSIGN(listings.tenants, parsed(daemon.query("tenants")));
  CT_ASSIGN(listings.counts, parsed(daemon.query("counts")));
  CT_ASSIGN(listings.power, parsed(daemon.query("power")));
  return listings;
}

Result<Views> fetch_health(Control& daemon) {
  CT_ASSIGN(const Json listing, parsed(daemon.query("daemon")));
  CT_TRY(check_state(listing));
  return Views{"ok\n", "ok\n"};
}

Result<Views> fetch_metrics(Control& daemon, CounterPeaks& peaks) {
  CT_ASSIGN(const Listings listings, ask_listings(daemon));
  daemon.channel().send(wire::AskModel{.verb = wire::ModelVerb::status});
  const auto message = daemon.receive_reply(kTrainerPatience);
  const auto learners = message ? message->as<wire::Done>() : std::nullopt;
  return metrics(listings, learners ? Json::parse(learners->text) : Json(), peaks);
}

Result<Views> fetch_status(Control& daemon) {
  CT_ASSIGN(const Listings listings, ask_listings(daemon));
  CT_ASSIGN(const Json survey, parsed(daemon.tell(wire::SurveyJobs{.most = kJobsShown})));
  return status(listings, survey, [&](std::uint64_t id) {
    // The job may have left the history since.
    const wire::AskJobs why{.verb = wire::JobVerb::why};
    return parsed(daemon.tell(why, std::to_string(id))).value_or(Json());
  });
}

Result<Views> fetch_model(Control& daemon) {
  CT_ASSIGN(const Json learners,
            parsed(daemon.tell(wire::AskModel{.verb = wire::ModelVerb::status})));
  CT_ASSIGN(const Json pairs, parsed(daemon.tell(wire::AskModel{.verb = wire::ModelVerb::pairs})));
  return model(learners, pairs);
}

Result<Views> fetch_timeline(Control& daemon, Nanos window) {
  const auto ask = [&](std::string_view text) { return daemon.tell(wire::AskTrace{}, text); };
  // The first bin begins up to its width before the window does.
  const trace::Request request{.last = window + window / static_cast<int>(kBins),
                               .with_waits = false,
                               .most_spans = kMostSpansFetched};
  CT_ASSIGN(const trace::Trace trace, trace::fetch(request, ask));
  return timeline(trace, window);
}

}  // namespace

std::vector<Route> routes(const std::string& daemon_socket) {
  // Connecting costs little, and proves that a client could.
  const auto connected = [&](std::function<Result<Views>(Control&)> fetch) {
    return [daemon_socket, fetch = std::move(fetch)]() -> Result<Views> {
      CT_ASSIGN(const auto daemon, Control::connect(daemon_socket, "cotenant http"));
      return fetch(*daemon);
    };
  };
  std::vector<Route> all{
      {"/healthz", kPlainText, {250ms, 250ms, 2s}, connected(fetch_health), false},
      {"/metrics",
       kMetricsType,
       {500ms, 500ms, 5s},
       connected([peaks = std::make_shared<CounterPeaks>()](Control& daemon) {
         return fetch_metrics(daemon, *peaks);
       })},
      {"/api/status", kJsonType, {500ms, 5s, 3s}, connected(fetch_status)},
      {"/api/model", kJsonType, {2s, 30s, 8s}, connected(fetch_model)},
  };
  for (const std::chrono::seconds window : {10s, 60s, 300s}) {
    all.push_back(
        {fmt::format("/api/timeline/{}", window.count()),
         kJsonType,
         {500ms, 5s, 5s},
         connected([window](Control& daemon) { return fetch_timeline(daemon, window); })});
  }
  return all;
}

}  // namespace ct::web
