// The bill, and what is known of power, in state.db.
#pragma once

#include <map>
#include <vector>

#include "energy/book.hpp"
#include "energy/power_terms.hpp"
#include "store/database.hpp"

namespace ct::store {

// What has been counted since it was last stored.
struct Charges {
  bool empty() const { return book.empty() && commands.empty() && gaps.empty(); }
  void add(const Charges& more);

  energy::Book book;
  std::map<JobId, energy::Microjoules> commands;
  std::vector<energy::Gap> gaps;  // one that begins as an earlier one did takes its place
};

// Within a transaction, as are all that change something.
Result<void> add_charges(Database& database, const Charges& charges);

// Entries older than `age_s` are merged into stretches of `length_s`. A quarter of an hour is the
// longest that no time zone's midnight cuts.
struct Coarsening {
  std::int64_t age_s;
  std::int64_t length_s;
};
inline constexpr Coarsening kCoarsenings[] = {{3600, 60}, {std::int64_t{2} * 86400, 900}};

// `last_s` is the `now_s` of the last call, or 0.
Result<void> coarsen_usage(Database& database, std::int64_t now_s, std::int64_t last_s);

// Those that begin from `since_s` and before `until_s`.
using VisitEntry = std::function<void(const energy::Entry&, const energy::Amounts&)>;
Result<void> read_usage(Database& database, std::int64_t since_s, std::int64_t until_s,
                        const VisitEntry& visit);

// The latest `most` that touch that time, oldest first.
Result<std::vector<energy::Gap>> read_gaps(Database& database, std::int64_t since_s,
                                           std::int64_t until_s, std::size_t most);

// By a name that stays the same while the meter and its device do.
Result<std::map<std::string, energy::PowerTerms>> load_power_terms(Database& database);
Result<void> save_power_terms(Database& database, const std::string& meter,
                              const energy::PowerTerms& terms);

}  // namespace ct::store
