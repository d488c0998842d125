#include "trace/fetch.hpp"

#include "trace/collector.hpp"

namespace ct::trace {

Result<Trace> fetch(const Request& request, const Ask& ask) {
  Collector collector(request);
  CT_TRY(collector.collect(ask, Collector::Round::last));
  return std::move(collector).finish();
}

}  // namespace ct::trace
