// Turns an objective into the milestones of a MixProblem.
#pragma once

#include "sched/contenders.hpp"

namespace ct {

// The end of all the work. A long job that its cap keeps narrow gets a demand of its own, so that
// it is not left for last. `makespan_ms` is a rough idea of how far off the end is.
void aim_at_makespan(const Field& field, double makespan_ms, MixProblem& problem);

bool is_long_and_narrow(const Contender& job, double makespan_ms, const MixProblem& problem);

// The sum of the response times is the sum, over each N, of the time until N jobs are done. So the
// milestones are ever larger sets of the shortest jobs. `newcomers` are the jobs that are expected
// to arrive before the end, and to wait for it.
void aim_at_response(const Field& field, double newcomers, MixProblem& problem);

}  // namespace ct
