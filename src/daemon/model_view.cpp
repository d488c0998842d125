#include "daemon/model_view.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include "core/text.hpp"

namespace ct::daemon {

bool ModelView::Work::answers_to(std::string_view wanted) const {
  return wanted == name || wanted == record->label.kernel;
}

std::uint64_t ModelView::Work::samples_beside(const Work& other) const {
  const auto found = record->beside.find(other.key);
  return found == record->beside.end() ? 0 : found->second;
}

ModelView::ModelView(DeviceModel& model, const Viewer& viewer)
    : model_(&model), predictor_(model.learner().snapshot()) {
  const auto& records = model.evidence().works();
  std::vector<knowledge::LabelledWork> visible;
  for (const auto& [key, record] : records) {
    if (viewer.sees(record.label)) visible.push_back({key, record.label});
  }
  std::ranges::stable_sort(visible, {}, [](const knowledge::LabelledWork& entry) {
    return std::tie(entry.label.kernel, entry.label.group_bytes);
  });
  std::vector<std::string> names = knowledge::distinct_names(visible);
  for (std::size_t i = 0; i < visible.size(); ++i) {
    Work work{visible[i].work, std::move(names[i]), &records.at(visible[i].work)};
    const auto alone = predictor_->predict(work.key, std::array{MixEntry{work.key, 1}});
    if (alone && work.record->samples > 0) work.alone_ms = alone->group_ms;
    for (const auto& [mix, readings] : work.record->mixes) {
      for (const MixEntry& entry : mix) {
        std::uint32_t& most = work.most_beside[entry.work];
        most = std::max(most, entry.slots - (entry.work == work.key ? 1 : 0));
      }
    }
    works_.push_back(std::move(work));
  }
}

std::uint32_t ModelView::slots_beside(const Work& work, const Work& other) const {
  const auto most = work.most_beside.find(other.key);
  return most == work.most_beside.end() || most->second == 0 ? slots() - 1 : most->second;
}

std::optional<double> ModelView::slowdown(const Work& work, const Work& other,
                                          std::uint32_t count) const {
  if (slots() == 1 || !work.alone_ms) return std::nullopt;
  std::array mix{MixEntry{work.key, 1}, MixEntry{other.key, count}};
  if (other.key < work.key) std::swap(mix[0], mix[1]);
  const auto crowded =
      work.key == other.key
          ? predictor_->predict(work.key, std::array{MixEntry{work.key, 1 + count}})
          : predictor_->predict(work.key, mix);
  if (!crowded) return std::nullopt;
  return crowded->group_ms / *work.alone_ms;
}

Error ModelView::unknown(std::string_view name) const {
  std::vector<std::string> names;
  for (const Work& work : works_) {
    if (work.alone_ms) names.insert(names.end(), {work.record->label.kernel, work.name});
  }
  const auto guess = closest(name, names);
  return {COTENANT_NOT_FOUND,
          fmt::format("nothing has been learned about '{}'; {}see `cotenant model`",
                      printable(name), guess ? fmt::format("try '{}', or ", *guess) : "")};
}

Result<WorkKey> ModelView::find_one(std::string_view name) const {
  std::vector<std::string> matches;
  WorkKey key{};
  for (const Work& work : works_) {
    if (!work.answers_to(name)) continue;
    matches.push_back(work.name);
    key = work.key;
  }
  if (matches.empty()) return fail(unknown(name));
  if (matches.size() == 1) return key;
  return fail(COTENANT_INVALID, "'{}' has run at several sizes or versions; choose one of {}",
              printable(name), printable(join(matches, ", "), 1000));
}

Result<Mix> ModelView::parse_mix(std::string_view text) const {
  Mix mix;
  while (!text.empty()) {
    std::string_view item = take_until(text, ',');
    const bool numbered = item.find('=') != std::string_view::npos;
    const std::string_view name = trim(take_until(item, '='));
    const std::uint64_t count = numbered ? parse_unsigned(trim(item)).value_or(0) : 1;
    if (name.empty() || count == 0 || count > slots()) {
      return fail(COTENANT_INVALID, "write a mix as NAME=SLOTS,NAME=SLOTS, with 1 to {} slots each",
                  slots());
    }
    CT_ASSIGN(const WorkKey key, find_one(name));
    if (std::ranges::find(mix, key, &MixEntry::work) != mix.end()) {
      return fail(COTENANT_INVALID, "the mix names '{}' twice; give it once", printable(name));
    }
    mix.push_back({key, static_cast<std::uint32_t>(count)});
  }
  return mix;
}

}  // namespace ct::daemon
