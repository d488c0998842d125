// /metrics. docs/dashboard.md lists the series.
#pragma once

#include "web/exposition.hpp"
#include "web/listings.hpp"
#include "web/views.hpp"

namespace ct::web {

// `learners` is the models' status, or null.
Views metrics(const Listings& listings, const Json& learners, CounterPeaks& peaks);

}  // namespace ct::web
