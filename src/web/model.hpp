// /api/model: how learning goes, and who slows whom.
#pragma once

#include "web/json.hpp"
#include "web/views.hpp"

namespace ct::web {

// Of each model; those with the most observations are shown.
inline constexpr std::size_t kWorksShown = 12;

// From the answers to ModelVerb's status and pairs.
Views model(const Json& learners, const Json& pairs);

}  // namespace ct::web
