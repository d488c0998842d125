// Waiting for jobs of either kind, cancelling them, and saying why they wait.
#pragma once

#include "daemon/node.hpp"

namespace ct::daemon {

// Another's job is refused in the same words as one that does not exist. `first_sent` is as in
// wire::AskJobs.
Result<IdRanges> visible_jobs(const Node& node, const Identity& viewer, std::string_view text,
                              Nanos first_sent = {});

// The wait ends when the result is destroyed.
std::shared_ptr<Waiter> wait_for_jobs(Node& node, IdRanges ids, Reply reply);

// These reply once a crash could no longer bring a waiting job back.
void cancel_jobs(Node& node, const Identity& client, const IdRanges& ids, Reply reply);
void cancel_own_jobs(Node& node, const Identity& client, Reply reply);

std::string explain_job(const Node& node, const Identity& viewer, JobId id);

}  // namespace ct::daemon
