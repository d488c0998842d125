#include "daemon/model_listings.hpp"

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "daemon/json.hpp"

namespace ct::daemon {
namespace {

using Work = ModelView::Work;

constexpr std::size_t kReadingsListed = 4;
constexpr std::size_t kMaxNeighboursListed = 16;

std::vector<const Work*> known_works(const ModelView& view, std::string_view kernel = {}) {
  std::vector<const Work*> works;
  for (const Work& work : view.works()) {
    if (work.alone_ms && (kernel.empty() || work.answers_to(kernel))) works.push_back(&work);
  }
  return works;
}

// Worst first.
Json neighbours(const ModelView& view, const Work& work) {
  std::vector<std::pair<double, const Work*>> slowdowns;
  for (const Work& other : view.works()) {
    if (&other == &work || !other.alone_ms) continue;
    if (const auto slowdown = view.slowdown(work, other)) slowdowns.emplace_back(*slowdown, &other);
  }
  std::ranges::stable_sort(slowdowns, std::greater{}, [](const auto& one) { return one.first; });
  // Predicted pairs make way first.
  for (std::size_t i = slowdowns.size(); i-- > 0 && slowdowns.size() > kMaxNeighboursListed;) {
    if (work.samples_beside(*slowdowns[i].second) > 0) continue;
    slowdowns.erase(slowdowns.begin() + static_cast<std::ptrdiff_t>(i));
  }
  slowdowns.resize(std::min(slowdowns.size(), kMaxNeighboursListed));
  Json list = Json::array();
  for (const auto& [slowdown, other] : slowdowns) {
    list.push_back({{"kernel", other->record->label.kernel},
                    {"name", other->name},
                    {"slowdown", slowdown},
                    {"slots", view.slots_beside(work, *other)},
                    {"observations", work.samples_beside(*other)}});
  }
  return list;
}

Json describe_work(const ModelView& view, const Work& work) {
  const knowledge::WorkLabel& label = work.record->label;
  return {{"device", nullptr},
          {"kernel", label.kernel},
          {"name", work.name},
          {"key", fmt::format("{:016x}", raw(work.key))},
          {"group_bytes", label.group_bytes},
          {"observations", work.record->samples},
          {"mixes", work.record->mixes.size()},
          {"group_ms", *work.alone_ms},
          {"ran_alone", work.record->mixes.contains({{work.key, 1}})},
          {"full_slowdown", or_null(view.slowdown(work, work, view.slots() - 1))},
          {"ran_on_all_slots", work.record->mixes.contains({{work.key, view.slots()}})},
          {"beside", neighbours(view, work)}};
}

Result<Json> explain(const ChosenModel& chosen, const Work& work, std::string_view mix_text) {
  const ModelView& view = chosen.view;
  CT_ASSIGN(Mix mix, view.parse_mix(mix_text));
  if (std::ranges::find(mix, work.key, &MixEntry::work) == mix.end()) mix.push_back({work.key, 1});
  std::uint64_t slots = 0;
  Json names = Json::object();
  for (const MixEntry& entry : mix) {
    slots += entry.slots;
    names[std::ranges::find(view.works(), entry.work, &Work::key)->name] = entry.slots;
  }
  if (slots > view.slots()) {
    return fail(COTENANT_INVALID, "with {}, the mix takes {} slots, and {} has {}; give it fewer",
                work.name, slots, chosen.devices.front(), view.slots());
  }
  std::ranges::sort(mix, {}, &MixEntry::work);
  Json measured = Json::array();
  if (const auto cell = work.record->mixes.find(mix); cell != work.record->mixes.end()) {
    const std::span readings(cell->second);
    for (const auto& reading : readings.last(std::min(readings.size(), kReadingsListed))) {
      measured.push_back(reading.group_ms);
    }
  }
  const knowledge::Learner& learner = view.model().learner();
  const Estimate estimate = learner.estimate(work.key, mix);
  const double alone_ms = learner.estimate(work.key, {{work.key, 1}}).value;
  return Json{{"devices", chosen.devices},
              {"kernel", work.record->label.kernel},
              {"name", work.name},
              {"mix", names},
              {"group_ms", estimate.value},
              {"low_ms", estimate.low},
              {"high_ms", estimate.high},
              {"alone_ms", alone_ms},
              {"slowdown", estimate.value / alone_ms},
              {"measured_ms", measured},
              {"observations", work.record->samples}};
}

Json changes_json(std::span<const ModelChange> changes, const char* rows_key) {
  Json list = Json::array();
  for (const ModelChange& change : changes) {
    list.push_back({{"devices", change.devices},
                    {"works", change.works},
                    {rows_key, change.rows_changed},
                    {"rows_kept", change.rows_left}});
  }
  return list;
}

}  // namespace

Error unknown_to_all(std::span<const ChosenModel> chosen, std::string_view name) {
  const auto works = [](const ChosenModel& one) { return one.view.works().size(); };
  return std::ranges::max_element(chosen, {}, works)->view.unknown(name);
}

// Written a work at a time, since a tree of them all would take many times the text's memory.
Result<std::string> list_works(std::span<const ChosenModel> chosen, std::string_view kernel) {
  std::string text = "[";
  for (const auto& [view, devices] : chosen) {
    for (const Work* work : known_works(view, kernel)) {
      Json entry = describe_work(view, *work);
      for (const std::string& device : devices) {
        entry["device"] = device;
        text += (text.size() > 1 ? "," : "") + dump(entry);
      }
    }
  }
  if (text.size() == 1 && !kernel.empty()) return fail(unknown_to_all(chosen, kernel));
  return text + "]";
}

std::string list_pairs(std::span<const ChosenModel> chosen) {
  Json list = Json::array();
  for (const auto& [view, devices] : chosen) {
    const std::vector<const Work*> works = known_works(view);
    Json entry{{"devices", devices}, {"slots", view.slots()}};
    for (const char* key : {"names", "kernels", "slowdown", "slots_beside", "observations"}) {
      entry[key] = Json::array();
    }
    for (const Work* work : works) {
      Json slowdowns = Json::array();
      Json counts = Json::array();
      Json samples = Json::array();
      for (const Work* other : works) {
        const auto slowdown = view.slowdown(*work, *other);
        slowdowns.push_back(slowdown ? Json(std::round(*slowdown * 1e4) / 1e4) : Json());
        counts.push_back(view.slots_beside(*work, *other));
        samples.push_back(work->samples_beside(*other));
      }
      entry["names"].push_back(work->name);
      entry["kernels"].push_back(work->record->label.kernel);
      entry["slowdown"].push_back(std::move(slowdowns));
      entry["slots_beside"].push_back(std::move(counts));
      entry["observations"].push_back(std::move(samples));
    }
    list.push_back(std::move(entry));
  }
  return dump(list);
}

std::string list_learners(std::span<const ChosenModel> chosen, const LearningSetup& setup) {
  Json list = Json::array();
  for (const auto& [view, devices] : chosen) {
    DeviceModel& model = view.model();
    const knowledge::Learner& learner = model.learner();
    const knowledge::Learner::Progress& progress = learner.progress();
    const knowledge::DeviceType& type = model.evidence().type();
    list.push_back({
        {"devices", devices},
        {"type", {{"kind", type.kind}, {"model", type.model}, {"slots", type.slots}}},
        {"model", setup.model},
        {"training", name_of(learner.training())},
        {"phase", name_of(learner.phase())},
        {"paused", setup.paused},
        {"works", known_works(view).size()},
        {"rows_kept", model.evidence().rows()},
        {"rows_replayed", progress.replayed},
        {"rows_learned", progress.learned},
        {"rows_skipped", progress.skipped},
        {"rows_over_budget", progress.over_budget},
        {"rows_dropped", model.dropped},
        {"recent_error_percent", or_null(progress.recent_error_percent)},
        {"learning_s", to_seconds(model.time_learning())},
        {"storing_s", to_seconds(model.time_storing())},
        {"core_share_cap", model.budget().core_share()},
        {"file", model.store().path()},
        {"problems", model.store().problems()},
    });
  }
  return dump(list);
}

Result<std::string> list_explanations(std::span<const ChosenModel> chosen,
                                      std::string_view request) {
  const std::string_view kernel = take_until(request, '\n');
  if (kernel.empty()) return fail(COTENANT_INVALID, "name a kernel; see `cotenant model`");
  Json list = Json::array();
  std::optional<Error> refusal;
  for (const ChosenModel& one : chosen) {
    for (const Work* work : known_works(one.view, kernel)) {
      // A mix may suit one type of device and not another.
      if (auto entry = explain(one, *work, request)) {
        list.push_back(std::move(*entry));
      } else if (!refusal) {
        refusal = entry.error();
      }
    }
  }
  if (list.empty()) return fail(refusal ? *refusal : unknown_to_all(chosen, kernel));
  return dump(list);
}

std::string list_import(std::span<const ModelChange> changes,
                        const std::vector<std::string>& other_types) {
  return dump({{"imported", changes_json(changes, "rows_added")}, {"left_out", other_types}});
}

std::string list_reset(std::span<const ModelChange> changes) {
  return dump(changes_json(changes, "rows_removed"));
}

}  // namespace ct::daemon
