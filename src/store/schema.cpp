#include "store/schema.hpp"

#include <iterator>

#include "core/text.hpp"

namespace ct::store {
namespace {

constexpr std::int64_t kApplicationId = 0x636f7465;  // "cote"

// Step N leads from version N to N + 1. A released step never changes; add another, and a stored
// example of the version before it to testing/.
//
// Times are nanoseconds, energies are microjoules, and instants count from 1970. Lists of texts end
// each with a zero byte, and lists of numbers are separated by commas.
constexpr const char* kSteps[] = {R"(
CREATE TABLE submissions (
  first_job INTEGER PRIMARY KEY, jobs INTEGER NOT NULL, key INTEGER NOT NULL,
  owner INTEGER NOT NULL, tenant TEXT NOT NULL, uid INTEGER NOT NULL, gid INTEGER NOT NULL,
  groups TEXT NOT NULL, name TEXT NOT NULL, summary TEXT NOT NULL, device TEXT NOT NULL,
  slots INTEGER NOT NULL, memory_bytes INTEGER NOT NULL, priority INTEGER NOT NULL,
  time_limit INTEGER, after TEXT NOT NULL, after_any INTEGER NOT NULL, first_task INTEGER,
  task_step INTEGER NOT NULL, attached INTEGER NOT NULL, recipe_bytes INTEGER NOT NULL,
  submitted INTEGER NOT NULL, environment BLOB, umask INTEGER NOT NULL, soft_limits TEXT NOT NULL,
  folder BLOB NOT NULL, argv BLOB NOT NULL);
CREATE TABLE environments (sha256 BLOB NOT NULL UNIQUE, entries BLOB NOT NULL);
CREATE TABLE jobs (
  id INTEGER PRIMARY KEY, submission INTEGER NOT NULL, state TEXT NOT NULL DEFAULT 'waiting',
  exit_code INTEGER, started INTEGER NOT NULL DEFAULT 0, ended INTEGER NOT NULL DEFAULT 0,
  log_bytes INTEGER NOT NULL DEFAULT 0, error TEXT NOT NULL DEFAULT '');
CREATE TABLE accounts (
  tenant TEXT PRIMARY KEY, slot_time INTEGER NOT NULL, period_began INTEGER NOT NULL,
  period_slot_time INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE drained (device TEXT, slot INTEGER, PRIMARY KEY (device, slot)) WITHOUT ROWID;
CREATE TABLE models (name TEXT PRIMARY KEY, file BLOB NOT NULL);
CREATE TABLE counters (last_forgotten_job INTEGER NOT NULL, barriers INTEGER NOT NULL);
INSERT INTO counters VALUES (0, 0);
)",
                                  R"(
ALTER TABLE jobs ADD energy INTEGER;
ALTER TABLE accounts ADD energy INTEGER NOT NULL DEFAULT 0;
ALTER TABLE accounts ADD period_energy INTEGER NOT NULL DEFAULT 0;
CREATE TABLE usage (
  second INTEGER, heading INTEGER, tenant TEXT, device TEXT, energy INTEGER NOT NULL,
  time INTEGER NOT NULL, unmetered INTEGER NOT NULL,
  PRIMARY KEY (second, heading, tenant, device)) WITHOUT ROWID;
CREATE TABLE gaps (
  began INTEGER, meter TEXT, ended INTEGER NOT NULL, reason TEXT NOT NULL,
  PRIMARY KEY (began, meter)) WITHOUT ROWID;
CREATE TABLE meters (meter TEXT PRIMARY KEY, idle_w REAL, awake_w REAL) WITHOUT ROWID;
CREATE TABLE power_terms (
  meter TEXT, work INTEGER, slot_w REAL, pace_w REAL, pace REAL, slot_variance REAL,
  pace_variance REAL, covariance REAL, PRIMARY KEY (meter, work)) WITHOUT ROWID;
)"};

constexpr auto kVersion = static_cast<std::int64_t>(std::size(kSteps));

Result<void> check_whole(Database& database) {
  std::string verdict;
  CT_TRY(database.run("PRAGMA quick_check(1)", {}, [&](Row row) { verdict = row.text(); }));
  if (verdict == "ok") return {};
  return fail(COTENANT_INVALID, "{} is damaged ({})", database.path(),
              printable(verdict.substr(verdict.rfind('\n') + 1)));
}

}  // namespace

Result<void> prepare_schema(Database& database, bool may_be_new) {
  CT_ASSIGN(const std::int64_t version, database.number("PRAGMA user_version"));
  CT_ASSIGN(const std::int64_t application, database.number("PRAGMA application_id"));
  CT_ASSIGN(const std::int64_t tables, database.number("SELECT count(*) FROM sqlite_master"));
  if ((application != kApplicationId || version < 1) &&
      !(may_be_new && tables == 0 && version == 0)) {
    return fail(COTENANT_INVALID, "{} is damaged (it does not hold a daemon's state)",
                database.path());
  }
  if (version > kVersion) {
    return fail(
        COTENANT_VERSION,
        "{} has schema version {}, and this release reads up to {}; use the release that wrote it, "
        "or choose another folder with --state",
        database.path(), version, kVersion);
  }
  CT_TRY(check_whole(database));
  CT_TRY(database.run_script("PRAGMA journal_mode = WAL"));
  if (version == kVersion) return {};
  return database.transact([&]() -> Result<void> {
    for (std::int64_t step = version; step < kVersion; ++step)
      CT_TRY(database.run_script(kSteps[step]));
    return database.run_script(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}",
                                           kApplicationId, kVersion)
                                   .c_str());
  });
}

}  // namespace ct::store
