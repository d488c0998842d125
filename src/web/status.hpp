// /api/status: the present state of devices, meters, the queue and tenants.
#pragma once

#include <cstdint>
#include <functional>

#include "web/listings.hpp"
#include "web/views.hpp"

namespace ct::web {

// Of those that run, and as many of those that wait.
inline constexpr std::uint32_t kJobsShown = 12;
inline constexpr std::size_t kTenantsShown = 24;

// `survey` is as SurveyJobs answers. `explain` gives a job as `why` does, or null.
Views status(const Listings& listings, const Json& survey,
             const std::function<Json(std::uint64_t id)>& explain);

}  // namespace ct::web
