#include "web/model.hpp"

#include <algorithm>
#include <numeric>

#include "core/text.hpp"

namespace ct::web {
namespace {

// In the order that they had.
std::vector<std::size_t> best_known_works(const Json& observations) {
  std::vector<double> totals;
  for (const Json& row : observations) {
    double& total = totals.emplace_back();
    for (const Json& count : row) total += count.get<double>();
  }
  std::vector<std::size_t> works(totals.size());
  std::iota(works.begin(), works.end(), 0);
  std::ranges::stable_sort(works, std::greater{}, [&](std::size_t work) { return totals[work]; });
  works.resize(std::min(works.size(), kWorksShown));
  std::ranges::sort(works);
  return works;
}

Json heat_map(const Json& pairs) {
  const std::vector<std::size_t> works = best_known_works(field(pairs, "observations"));
  Json map = pick(pairs, {"devices", "slots"});
  map["works"] = field(pairs, "names").size();
  map["names"] = Json::array();
  for (const std::size_t work : works)
    map["names"].push_back(printable(field(pairs, "names").at(work).get<std::string>()));
  for (const char* key : {"slowdown", "slots_beside", "observations"}) {
    Json& rows = map[key] = Json::array();
    for (const std::size_t work : works) {
      Json& row = rows.emplace_back(Json::array());
      for (const std::size_t other : works) row.push_back(field(pairs, key).at(work).at(other));
    }
  }
  return map;
}

}  // namespace

Views model(const Json& learners, const Json& pairs) {
  Json answer{{"learners", Json::array()}};
  for (const Json& learner : learners) {
    answer["learners"].push_back(pick(learner, {"devices", "model", "phase", "paused", "works",
                                                "rows_kept", "recent_error_percent"}));
  }
  Views views{.for_anyone = dump(answer)};
  answer["maps"] = Json::array();
  for (const Json& of_one_model : pairs) answer["maps"].push_back(heat_map(of_one_model));
  views.with_token = dump(answer);
  return views;
}

}  // namespace ct::web
