#include "daemon/job_requests.hpp"

#include "daemon/job_listing.hpp"

namespace ct::daemon {
namespace {

// Returns whether it had yet to end.
bool cancel(Node& node, const Identity& client, JobId id) {
  const std::string reason = fmt::format("tenant '{}' cancelled it", client.tenant->name);
  if (const spool::Job* command = node.commands.spool().find(id)) {
    const bool unfinished = command->stage < spool::Stage::ending;
    node.commands.cancel(id, reason);
    return unfinished;
  }
  node.dispatcher.stop(id, {COTENANT_CANCELLED, reason});
  return node.dispatcher.jobs().contains(id);
}

void confirm(Node& node, std::uint64_t cancelled, std::uint64_t named, Reply reply) {
  node.commands.spool().flush(
      [cancelled, named, reply = std::move(reply)](const Result<void>& stored) {
        if (stored)
          return reply(
              fmt::format(R"({{"cancelled":{},"had_ended":{}}})", cancelled, named - cancelled));
        reply(fail(stored.error().status,
                   "the cancellation is in force but not stored, so a waiting job would return "
                   "after a restart: {}",
                   stored.error().message));
      });
}

}  // namespace

Result<IdRanges> visible_jobs(const Node& node, const Identity& viewer, std::string_view text,
                              Nanos first_sent) {
  CT_ASSIGN(IdRanges ids, IdRanges::parse(text));
  if (ids.empty()) return fail(COTENANT_INVALID, "name a job by its id");
  CT_TRY(ids.for_each([&](JobId id) -> Result<void> {
    const spool::Job* command = node.commands.spool().find(id);
    const JobRecord* kernel = command != nullptr ? nullptr : node.dispatcher.find(id);
    if (first_sent != Nanos{} && (command == nullptr || command->batch->submitted > first_sent)) {
      return fail(COTENANT_NOT_FOUND, "job {} ended with the last daemon", raw(id));
    }
    if ((command != nullptr && node.tenants.sees(viewer, command->batch->owner)) ||
        (kernel != nullptr && node.tenants.sees(viewer, kernel->client->owner))) {
      return {};
    }
    return fail(COTENANT_NOT_FOUND,
                "there is no job {} of yours, or it has left the history; see `cotenant ps --all`",
                raw(id));
  }));
  return ids;
}

std::shared_ptr<Waiter> wait_for_jobs(Node& node, IdRanges ids, Reply reply) {
  auto waiter = std::make_shared<Waiter>(Waiter{std::move(ids), std::move(reply)});
  std::ignore = waiter->ids.for_each([&](JobId id) -> Result<void> {
    const spool::Job* command = node.commands.spool().find(id);
    JobRecord* kernel = command != nullptr ? nullptr : node.dispatcher.find(id);
    CT_ASSERT(command != nullptr || kernel != nullptr);
    if (kernel != nullptr) kernel->is_awaited = true;
    const JobState state = command != nullptr ? command->progress.state : kernel->state;
    if (is_final(state)) waiter->count(state, [&] { return describe_job(node, id); });
    return {};
  });
  node.waiters.add(waiter);
  return waiter;
}

void cancel_jobs(Node& node, const Identity& client, const IdRanges& ids, Reply reply) {
  std::uint64_t cancelled = 0;
  std::ignore = ids.for_each([&](JobId id) -> Result<void> {
    cancelled += cancel(node, client, id) ? 1 : 0;
    return {};
  });
  confirm(node, cancelled, ids.size(), std::move(reply));
}

void cancel_own_jobs(Node& node, const Identity& client, Reply reply) {
  std::uint64_t cancelled = 0;
  for (const auto& [id, job] : node.commands.spool().jobs()) {
    if (job.batch->owner == client.owner && cancel(node, client, id)) ++cancelled;
  }
  for (const auto& [id, job] : node.dispatcher.jobs()) {
    if (job.record.client->owner == client.owner && cancel(node, client, id)) ++cancelled;
  }
  confirm(node, cancelled, cancelled, std::move(reply));
}

}  // namespace ct::daemon
