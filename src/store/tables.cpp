#include "store/tables.hpp"

#include <nettle/sha2.h>

#include <algorithm>

#include "core/text.hpp"

namespace ct::store {
namespace {

using spool::Submission;

std::string join_texts(const std::vector<std::string>& texts) {
  std::string joined;
  for (const std::string& text : texts) joined.append(text).push_back('\0');
  return joined;
}

std::vector<std::string> split_texts(std::string_view joined) {
  std::vector<std::string> texts;
  while (!joined.empty()) texts.emplace_back(take_until(joined, '\0'));
  return texts;
}

template <typename Whole>
std::string join_numbers(const std::vector<Whole>& numbers) {
  std::string joined;
  for (const Whole number : numbers)
    joined += fmt::format("{}{}", joined.empty() ? "" : ",", number);
  return joined;
}

template <typename Whole>
std::vector<Whole> split_numbers(std::string_view joined) {
  std::vector<Whole> numbers;
  while (!joined.empty()) {
    if (const auto number = parse_unsigned(take_until(joined, ',')))
      numbers.push_back(static_cast<Whole>(*number));
  }
  return numbers;
}

std::string sha256(std::string_view bytes) {
  sha256_ctx context;
  sha256_init(&context);
  sha256_update(&context, bytes.size(), reinterpret_cast<const std::uint8_t*>(bytes.data()));
  std::string digest(SHA256_DIGEST_SIZE, '\0');
  sha256_digest(&context, digest.size(), reinterpret_cast<std::uint8_t*>(digest.data()));
  return digest;
}

std::optional<JobState> state_named(std::string_view name) {
  for (auto state = JobState::waiting; state <= JobState::lost; state = JobState(raw(state) + 1)) {
    if (name_of(state) == name) return state;
  }
  return std::nullopt;
}

std::optional<Submission> read_submission(Row row) {
  Submission read;
  read.first = JobId(row.number());
  read.count = row.number();
  read.key = row.number();
  read.owner = Owner(row.number());
  read.tenant = row.text();
  read.user.uid = row.number();
  read.user.gid = row.number();
  read.user.groups = split_numbers<std::uint32_t>(row.text());
  read.name = row.text();
  read.summary = printable(row.text(), 1000);
  read.device = row.text();
  read.slots = row.number();
  read.memory_bytes = row.number();
  read.priority = static_cast<std::int32_t>(row.number());
  if (const auto limit = row.nullable()) read.time_limit = Nanos(*limit);
  auto after = IdRanges::parse(row.text());
  if (!after || read.count == 0) return std::nullopt;
  read.after = std::move(*after);
  read.after_any = row.number() != 0;
  read.first_task = row.nullable();
  read.task_step = row.number();
  read.attached = row.number() != 0;
  read.recipe_bytes = row.number();
  read.submitted = Nanos(row.number());
  return read;
}

Result<void> apply_one(Database& database, const spool::change::Submit& change,
                       Result<Recipe>& /*recipe*/) {
  const Submission& jobs = change.submission;
  const Recipe& recipe = change.recipe;
  // Most submissions of a user have the same one.
  const std::string environment = join_texts(recipe.environment);
  const std::string digest = sha256(environment);
  CT_TRY(database.run("INSERT OR IGNORE INTO environments VALUES (?, ?)",
                      {Blob{digest}, Blob{environment}}));
  const auto time_limit = jobs.time_limit ? std::optional(jobs.time_limit->count()) : std::nullopt;
  CT_TRY(
      database.run("INSERT INTO submissions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, "
                   "?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                   {raw(jobs.first),
                    jobs.count,
                    jobs.key,
                    raw(jobs.owner),
                    jobs.tenant,
                    jobs.user.uid,
                    jobs.user.gid,
                    join_numbers(jobs.user.groups),
                    jobs.name,
                    jobs.summary,
                    jobs.device,
                    jobs.slots,
                    jobs.memory_bytes,
                    jobs.priority,
                    time_limit,
                    jobs.after.text(),
                    jobs.after_any,
                    jobs.first_task,
                    jobs.task_step,
                    jobs.attached,
                    jobs.recipe_bytes,
                    jobs.submitted.count(),
                    Blob{digest},
                    recipe.umask,
                    join_numbers(recipe.soft_limits),
                    Blob{recipe.folder},
                    Blob{join_texts(recipe.argv)}}));
  for (std::uint64_t i = 0; i < jobs.count; ++i) {
    CT_TRY(database.run("INSERT INTO jobs (id, submission) VALUES (?, ?)",
                        {raw(jobs.first) + i, raw(jobs.first)}));
  }
  return {};
}

Result<void> apply_one(Database& database, const spool::change::Update& change,
                       Result<Recipe>& recipe) {
  const spool::Progress& progress = change.progress;
  CT_TRY(
      database.run("UPDATE jobs SET state = ?, exit_code = ?, started = ?, ended = ?, log_bytes = "
                   "?, error = ? WHERE id = ?",
                   {name_of(progress.state), progress.exit_code, progress.started.count(),
                    progress.ended.count(), progress.log_bytes, progress.error, raw(change.job)}));
  if (!change.fetches_recipe) return {};
  recipe = fail(COTENANT_NOT_FOUND, "its command line or environment is missing from {}",
                database.path());
  return database.run(
      "SELECT argv, entries, folder, umask, soft_limits FROM jobs JOIN submissions ON first_job = "
      "submission "
      "JOIN environments ON sha256 = environment WHERE id = ? AND length(argv) > 0",
      {raw(change.job)}, [&](Row row) {
        recipe = Recipe{split_texts(row.text()), split_texts(row.text()), std::string(row.text()),
                        static_cast<std::uint32_t>(row.number()),
                        split_numbers<std::uint64_t>(row.text())};
      });
}

Result<void> apply_one(Database& database, const spool::change::Forget& change,
                       Result<Recipe>& /*recipe*/) {
  CT_TRY(database.run("DELETE FROM jobs WHERE id = ?", {raw(change.job)}));
  return database.run("UPDATE counters SET last_forgotten_job = max(last_forgotten_job, ?)",
                      {raw(change.job)});
}

Result<void> apply_one(Database& database, const spool::change::Barrier& /*change*/,
                       Result<Recipe>& /*recipe*/) {
  return touch(database);
}

}  // namespace

Result<spool::Saved> load_jobs(Database& database) {
  spool::Saved saved;
  std::optional<std::int64_t> unreadable;
  CT_TRY(database.run("SELECT * FROM submissions ORDER BY first_job", {}, [&](Row row) {
    if (auto submission = read_submission(row)) saved.submissions.push_back(std::move(*submission));
  }));
  CT_TRY(database.run("SELECT * FROM jobs ORDER BY id", {}, [&](Row row) {
    const std::int64_t id = row.number();
    const JobId first{static_cast<std::uint64_t>(row.number())};
    const auto submission =
        std::ranges::lower_bound(saved.submissions, first, {}, &Submission::first);
    const auto state = state_named(row.text());
    if (!state || submission == saved.submissions.end() || submission->first != first ||
        id - raw(first) >= submission->count) {
      unreadable = id;
      return;
    }
    saved.jobs.push_back({JobId(id),
                          static_cast<std::size_t>(submission - saved.submissions.begin()),
                          {*state, row.nullable(), Nanos(row.number()), Nanos(row.number()),
                           static_cast<std::uint64_t>(row.number()), std::string(row.text())},
                          row.nullable()});
  }));
  if (unreadable) {
    return fail(
        COTENANT_INVALID,
        "{} is damaged (job {} cannot be read); restore it, or delete that row of its table `jobs`",
        database.path(), *unreadable);
  }
  CT_ASSIGN(const std::int64_t last,
            database.number("SELECT max(last_forgotten_job, (SELECT coalesce(max(first_job + jobs "
                            "- 1), 0) FROM submissions)) FROM counters"));
  saved.last_id = JobId(last);
  return saved;
}

Result<void> apply(Database& database, const spool::Change& change, Result<Recipe>& recipe) {
  return std::visit([&](const auto& kind) { return apply_one(database, kind, recipe); }, change);
}

Result<void> touch(Database& database) {
  return database.run("UPDATE counters SET barriers = barriers + 1");
}

Result<void> tidy(Database& database) {
  CT_TRY(
      database.run("DELETE FROM submissions WHERE NOT EXISTS (SELECT 1 FROM jobs WHERE id >= "
                   "first_job AND id < first_job + submissions.jobs)"));
  CT_TRY(
      database.run("UPDATE submissions SET argv = x'', folder = x'', after = '' WHERE length(argv) "
                   "+ length(after) > 0 AND first_job NOT IN "
                   "(SELECT submission FROM jobs WHERE state IN ('waiting', 'running'))"));
  return database.run(
      "DELETE FROM environments WHERE sha256 NOT IN (SELECT environment FROM jobs JOIN submissions "
      "ON "
      "first_job = submission WHERE state IN ('waiting', 'running'))");
}

Result<std::vector<Account>> load_accounts(Database& database) {
  std::vector<Account> accounts;
  CT_TRY(database.run("SELECT * FROM accounts", {}, [&](Row row) {
    accounts.push_back({std::string(row.text()), Nanos(row.number()), Nanos(row.number()),
                        Nanos(row.number()), row.number(), row.number()});
  }));
  return accounts;
}

Result<void> save_account(Database& database, const Account& account) {
  return database.run("INSERT OR REPLACE INTO accounts VALUES (?, ?, ?, ?, ?, ?)",
                      {account.tenant, account.slot_time.count(), account.period_began.count(),
                       account.period_slot_time.count(), account.energy, account.period_energy});
}

Result<std::vector<DrainedSlot>> load_drained(Database& database) {
  std::vector<DrainedSlot> slots;
  CT_TRY(database.run("SELECT * FROM drained", {}, [&](Row row) {
    slots.push_back({std::string(row.text()), static_cast<SlotIndex>(row.number())});
  }));
  return slots;
}

Result<void> set_drained(Database& database, const DrainedSlot& slot, bool drained) {
  return database.run(drained ? "INSERT OR IGNORE INTO drained VALUES (?, ?)"
                              : "DELETE FROM drained WHERE device = ? AND slot = ?",
                      {slot.device, slot.slot});
}

}  // namespace ct::store
