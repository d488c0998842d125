// Jobs of both kinds as JSON. It is written by hand, since `ps` may have a hundred thousand.
#pragma once

#include "daemon/node.hpp"

namespace ct::daemon {

std::string describe_job(const Node& node, const JobRecord& job);
std::string describe_job(const Node& node, const spool::Job& job);

// It must exist.
std::string describe_job(const Node& node, JobId id);

struct JobPage {
  std::string text;
  JobId next_after{};
};

// As wire::ListJobs and wire::SurveyJobs ask.
JobPage list_jobs(const Node& node, const Identity& viewer, JobId after, bool with_history);
std::string survey_jobs(const Node& node, const Identity& viewer, std::uint32_t most,
                        bool with_history);

}  // namespace ct::daemon
