// A real daemon, and its trace.
#pragma once

#include <algorithm>

#include "client/control.hpp"
#include "tests/tenants/fixture.hpp"
#include "trace/fetch.hpp"

namespace ct::test {

using namespace std::chrono_literals;
using testing::ElementsAre;
using trace::Activity;

class TraceTest : public TenantsTest {
 protected:
  // "ana" and "bo", each with a socket of that name.
  static std::string two_tenants() {
    return fmt::format("tenants: {{ana: {{socket: '@ana'{0}}}, bo: {{socket: '@bo'{0}}}}}\n",
                       ::geteuid() == 0 ? ", run_as: 54310" : "");
  }

  void serve_traced(const std::string& yaml = {}) {
    serve_with(two_tenants() + yaml);
    connect().add_kernels(test_kernels());
  }

  void reload(const std::string& yaml) const {
    configure(two_tenants() + yaml);
    succeed({"config", "reload"});
  }

  Result<trace::Trace> try_fetch(const trace::Request& request = {},
                                 const std::string& socket = "socket") const {
    CT_ASSIGN(const auto control, client::Control::connect(path(socket), "test"));
    return trace::fetch(
        request, [&](std::string_view text) { return control->tell(wire::AskTrace{}, text); });
  }
  trace::Trace fetch(const trace::Request& request = {},
                     const std::string& socket = "socket") const {
    return try_fetch(request, socket).value();
  }

  static std::vector<trace::Span> spans_of(const trace::Trace& trace, std::uint64_t job,
                                           Activity activity) {
    std::vector<trace::Span> spans;
    std::ranges::copy_if(trace.spans, std::back_inserter(spans), [&](const trace::Span& span) {
      return raw(span.job) == job && span.activity == activity;
    });
    return spans;
  }

  // Of `groups` groups that each sleep that long.
  static Future sleep_job(const Client& client, std::size_t groups, std::uint32_t micros) {
    return client.kernel("slow_count")(micros, client.buffer<std::uint32_t>(groups));
  }

  // A few at a time, through the daemon.
  void run_empty_jobs(std::size_t count) const {
    const cotenant::Kernel empty = connect(true).kernel("empty");
    for (std::vector<Future> jobs(100); count >= jobs.size(); count -= jobs.size()) {
      for (Future& job : jobs) job = empty();
      for (const Future& job : jobs) job.get();
    }
  }
};

}  // namespace ct::test
