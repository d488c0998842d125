#include "daemon/model_store.hpp"

#include "core/text.hpp"
#include "daemon/log.hpp"
#include "knowledge/model_file.hpp"
#include "store/state_folder.hpp"

namespace ct::daemon {
namespace {

constexpr std::size_t kMaxSlugBytes = 80;

// The digits keep apart models whose names differ only in what the slug leaves out.
std::string name_for(const knowledge::DeviceType& type) {
  std::string slug;
  for (const char letter : to_lower(type.kind + " " + type.model).substr(0, kMaxSlugBytes) + " ") {
    if ((letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9')) {
      slug += letter;
    } else if (!slug.ends_with('-')) {
      slug += '-';
    }
  }
  return fmt::format("{}{:08x}-{}slots", slug, knowledge::stable_hash(type.model) >> 32U,
                     type.slots);
}

}  // namespace

ModelStore::ModelStore(std::string state_folder, knowledge::DeviceType type)
    : folder_(std::move(state_folder)), type_(std::move(type)), name_(name_for(type_)) {}

std::string ModelStore::path() const { return store::StateFolder::database_in(folder_); }

Result<std::optional<std::string>> ModelStore::read() {
  CT_ASSIGN(database_, store::Database::open(path()));
  std::optional<std::string> bytes;
  CT_TRY(database_->run("SELECT file FROM models WHERE name = ?", {name_},
                        [&](store::Row row) { bytes = row.text(); }));
  return bytes;
}

std::optional<knowledge::Evidence> ModelStore::load() {
  const auto bytes = read();
  if (!bytes) stop_saving(bytes.error().message + "; mend that, and restart the daemon");
  if (!bytes || !*bytes) return std::nullopt;
  auto stored = knowledge::decode(**bytes);
  if (!stored && stored.error().status == COTENANT_VERSION) {
    stop_saving(fmt::format("the model in {} {}; use the release that wrote it", path(),
                            stored.error().message));
  } else if (!stored) {
    keep_aside(stored.error().message);
  } else {
    for (knowledge::Evidence& evidence : *stored) {
      if (evidence.type() == type_) return std::move(evidence);
    }
    keep_aside("is for " + describe(stored->front().type()));
  }
  return std::nullopt;
}

void ModelStore::keep_aside(const std::string& cause) {
  std::string aside;
  const auto moved = database_->transact([&]() -> Result<void> {
    for (std::int64_t number = 1, taken = 1; taken != 0; ++number) {
      aside = fmt::format("{}.damaged-{}", name_, number);
      CT_ASSIGN(taken, database_->number("SELECT count(*) FROM models WHERE name = ?", {aside}));
    }
    return database_->run("UPDATE models SET name = ? WHERE name = ?", {aside, name_});
  });
  if (!moved) {
    stop_saving(
        fmt::format("the stored model {}, and the daemon {}", cause, moved.error().message));
    return;
  }
  damage_ = fmt::format(
      "the stored model was damaged (it {}), and is kept in {} as {}; learning started afresh, and "
      "`cotenant model import` can restore an export",
      cause, path(), aside);
  log_error({"model_damaged"}, "{}", damage_);
}

void ModelStore::stop_saving(const std::string& reason) {
  if (!not_saving_.empty()) return;
  not_saving_ = "what is learned will not be saved: " + reason;
  log_error({"model_not_saved"}, "{}", not_saving_);
}

Result<void> ModelStore::save(const knowledge::Evidence& evidence) {
  if (!not_saving_.empty()) return fail(COTENANT_DENIED, "{}", not_saving_);
  const std::string bytes = encode(evidence);
  Result<void> saved =
      database_->run("INSERT OR REPLACE INTO models VALUES (?, ?)", {name_, store::Blob{bytes}});
  const bool failed_before = !save_failure_.empty();
  save_failure_.clear();
  if (!saved) {
    save_failure_ = saved.error().message + "; what it holds is intact, and saving will be retried";
    if (!failed_before) log_error({"model_not_saved"}, "{}", save_failure_);
  }
  return saved;
}

std::vector<std::string> ModelStore::problems() const {
  std::vector<std::string> found{damage_, not_saving_, save_failure_};
  std::erase(found, "");
  return found;
}

}  // namespace ct::daemon
