// Reading and changing what state.db holds, but for the models and the bill.
#pragma once

#include <string>
#include <vector>

#include "spool/records.hpp"
#include "store/database.hpp"

namespace ct::store {

Result<spool::Saved> load_jobs(Database& database);

// Within a transaction. Sets `recipe` if the change fetches one. A recipe that cannot be found is
// that job's trouble alone, and does not undo the transaction.
Result<void> apply(Database& database, const spool::Change& change, Result<Recipe>& recipe);

// A change that means nothing, but must be written.
Result<void> touch(Database& database);

// Removes the submissions of forgotten jobs, and the recipes that no job still needs.
Result<void> tidy(Database& database);

struct Account {
  std::string tenant;
  Nanos slot_time{};
  spool::WallTime period_began{};  // of its budget
  Nanos period_slot_time{};
  std::int64_t energy = 0;  // in microjoules
  std::int64_t period_energy = 0;
};

Result<std::vector<Account>> load_accounts(Database& database);
Result<void> save_account(Database& database, const Account& account);

struct DrainedSlot {
  std::string device;
  SlotIndex slot = 0;
};

Result<std::vector<DrainedSlot>> load_drained(Database& database);
Result<void> set_drained(Database& database, const DrainedSlot& slot, bool drained);

}  // namespace ct::store
