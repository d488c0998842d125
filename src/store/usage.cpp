#include "store/usage.hpp"

#include <algorithm>

namespace ct::store {
namespace {

constexpr std::int64_t kGapsKept = 10'000;
constexpr std::int64_t kNanosPerSecond = 1'000'000'000;

#define CT_ADD_TO_ENTRY                                                          \
  " ON CONFLICT DO UPDATE SET energy = energy + excluded.energy, time = time + " \
  "excluded.time, unmetered = unmetered + excluded.unmetered"

}  // namespace

void Charges::add(const Charges& more) {
  for (const auto& [entry, amounts] : more.book) book[entry] += amounts;
  for (const auto& [job, energy] : more.commands) commands[job] += energy;
  gaps.insert(gaps.end(), more.gaps.begin(), more.gaps.end());
}

Result<void> add_charges(Database& database, const Charges& charges) {
  for (const auto& [entry, amounts] : charges.book) {
    CT_TRY(database.run("INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?, ?)" CT_ADD_TO_ENTRY,
                        {entry.second, raw(entry.heading), entry.tenant, entry.device,
                         amounts.energy, amounts.time.count(), amounts.unmetered.count()}));
  }
  for (const auto& [job, energy] : charges.commands) {
    CT_TRY(database.run("UPDATE jobs SET energy = coalesce(energy, 0) + ? WHERE id = ?",
                        {energy, raw(job)}));
  }
  for (const energy::Gap& gap : charges.gaps) {
    CT_TRY(database.run(
        "INSERT INTO gaps VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET ended = max(ended, "
        "excluded.ended)",
        {gap.begin.count(), gap.meter, gap.end.count(), gap.reason}));
  }
  return {};
}

Result<void> coarsen_usage(Database& database, std::int64_t now_s, std::int64_t last_s) {
  for (const auto [age_s, length_s] : kCoarsenings) {
    const std::int64_t from = last_s - age_s - length_s;
    const std::int64_t to = (now_s - age_s) / length_s * length_s;
    CT_TRY(database.run(
        "INSERT INTO usage SELECT second - second % ?3, heading, tenant, device, sum(energy), "
        "sum(time), sum(unmetered) FROM usage WHERE second >= ?1 AND second < ?2 AND second % ?3 "
        "!= 0 GROUP BY 1, 2, 3, 4" CT_ADD_TO_ENTRY,
        {from, to, length_s}));
    CT_TRY(database.run("DELETE FROM usage WHERE second >= ? AND second < ? AND second % ? != 0",
                        {from, to, length_s}));
  }
  return database.run(
      "DELETE FROM gaps WHERE began <= (SELECT began FROM gaps ORDER BY began DESC LIMIT 1 OFFSET "
      "?)",
      {kGapsKept});
}

#undef CT_ADD_TO_ENTRY

Result<void> read_usage(Database& database, std::int64_t since_s, std::int64_t until_s,
                        const VisitEntry& visit) {
  energy::Entry entry;
  return database.run("SELECT * FROM usage WHERE second >= ? AND second < ?", {since_s, until_s},
                      [&](Row row) {
                        entry.second = row.number();
                        entry.heading = static_cast<energy::Heading>(row.number());
                        entry.tenant = row.text();
                        entry.device = row.text();
                        visit(entry, {row.number(), Nanos(row.number()), Nanos(row.number())});
                      });
}

Result<std::vector<energy::Gap>> read_gaps(Database& database, std::int64_t since_s,
                                           std::int64_t until_s, std::size_t most) {
  std::vector<energy::Gap> gaps;
  CT_TRY(database.run(
      "SELECT meter, began, ended, reason FROM gaps WHERE ended / ?3 >= ?1 AND began / ?3 < ?2 "
      "ORDER BY began DESC LIMIT ?4",
      {since_s, until_s, kNanosPerSecond, most}, [&](Row row) {
        gaps.push_back({std::string(row.text()), Nanos(row.number()), Nanos(row.number()),
                        std::string(row.text())});
      }));
  std::ranges::reverse(gaps);
  return gaps;
}

Result<std::map<std::string, energy::PowerTerms>> load_power_terms(Database& database) {
  std::map<std::string, energy::PowerTerms> meters;
  CT_TRY(database.run("SELECT * FROM meters", {}, [&](Row row) {
    energy::PowerTerms& terms = meters[std::string(row.text())];
    terms.idle_w = row.real();
    terms.awake_w = row.real();
  }));
  CT_TRY(database.run("SELECT * FROM power_terms", {}, [&](Row row) {
    const auto meter = meters.find(std::string(row.text()));
    if (meter == meters.end()) return;
    const auto work = static_cast<WorkKey>(row.number());
    meter->second.works[work] = {row.real(), row.real(), row.real(),
                                 row.real(), row.real(), row.real()};
  }));
  return meters;
}

Result<void> save_power_terms(Database& database, const std::string& meter,
                              const energy::PowerTerms& terms) {
  CT_TRY(database.run("INSERT OR REPLACE INTO meters VALUES (?, ?, ?)",
                      {meter, terms.idle_w, terms.awake_w}));
  CT_TRY(database.run("DELETE FROM power_terms WHERE meter = ?", {meter}));
  for (const auto& [work, term] : terms.works) {
    CT_TRY(database.run("INSERT INTO power_terms VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                        {meter, raw(work), term.slot_w, term.pace_w, term.pace, term.slot_variance,
                         term.pace_variance, term.covariance}));
  }
  return {};
}

}  // namespace ct::store
