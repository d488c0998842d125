#include "learn/automatic/knowledge.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ct::automatic {
namespace {

constexpr std::uint32_t kMostSlots = 4096;

// Bounds on extrapolation.
constexpr float kLeastLogSlowdown = -3;
constexpr float kMostLogSlowdown = 7;
constexpr float kMostLogValue = 30;
constexpr float kMostSigma = 2;

constexpr float kUntimedSigma = 1.5F;
constexpr float kUnseenAloneSigma = 0.2F;
constexpr float kMisfitFloor = 0.3F;  // errors grow with the log slowdown, plus this
constexpr float kStaleValidity = 0.05F;

constexpr float kConfirmedEvidence = 1.5F;
constexpr float kYoungEvidence = 4.5F;

// After this many rows without news, a cell is worth less than one measurement.
constexpr float kCellLife = 80000;

std::uint64_t cell_key_of(const Question& question) {
  std::uint64_t sum = raw(question.work);
  for (const MixEntry& entry : question.mix) sum += Rng(raw(entry.work)).next() * entry.slots;
  return sum;
}

float dot(const float* weights, const float* values, std::size_t count) {
  return std::inner_product(weights, weights + count, values, 0.0F);
}

// When there is no room, the members with the fewest slots become one stranger.
void include(Scene& scene, Scene::Member member) {
  if (scene.count < kMaxCompany - 1) {
    scene.members[scene.count++] = member;
    return;
  }
  scene.count = kMaxCompany;
  auto* least = std::ranges::min_element(&scene.members.front(), &scene.members.back(), {},
                                         &Scene::Member::slots);
  if (least->slots < member.slots) std::swap(*least, member);
  scene.members.back().slots += member.slots;
}

}  // namespace

Place Knowledge::place_of(WorkKey work) const {
  return static_cast<Place>(places.find(raw(work)).value_or(kStranger));
}

Place Knowledge::family_place(WorkKey family) const {
  return family == WorkKey{} ? kStranger : place_of(family);
}

Scene Knowledge::scene_of(Place subject, const Question& question) const {
  Scene scene{.subject = subject};
  for (const MixEntry& entry : question.mix) {
    const bool own = entry.work == question.work;
    const std::uint32_t others = entry.slots - (own && entry.slots > 0 ? 1 : 0);
    const auto slots = static_cast<std::uint16_t>(std::min(others, kMostSlots - scene.beside));
    if (slots == 0) continue;
    if (own) scene.own += slots;
    scene.beside += slots;
    const Place place = own ? subject : place_of(entry.work);
    include(scene, {place == kStranger ? family_place(family_of(entry.work)) : place, slots});
  }
  return scene;
}

float Knowledge::validity(const Scene& scene, Tick seen) const {
  Tick admitted = works[scene.subject].admitted;
  Tick changed = works[scene.subject].changed;
  for (const Scene::Member& member : scene.company()) {
    admitted = std::max(admitted, works[member.place].admitted);
    changed = std::max(changed, works[member.place].changed);
  }
  return admitted > seen ? 0 : changed > seen ? kStaleValidity : 1;
}

// A line through the nearby sizes, drawn towards time in proportion to size.
std::optional<SizeFit> Knowledge::fit_size(Place family, float log_size) const {
  constexpr double kSlopePrior = 0.05;
  double total = 0;
  double x = 0;
  double y = 0;
  double xx = 0;
  double xy = 0;
  for (Place place = works[family].first_kin; place != kStranger; place = works[place].next_kin) {
    const WorkState& work = works[place];
    if (!work.log_size) continue;
    const double distance = *work.log_size - log_size;
    const double base = network.traits[place].base + work.level;
    const double weight =
        std::min<double>(static_cast<double>(work.timings), 4) / (1 + 4 * distance * distance);
    total += weight;
    x += weight * distance;
    y += weight * base;
    xx += weight * distance * distance;
    xy += weight * distance * base;
  }
  if (total == 0) return std::nullopt;
  const double slope = std::clamp(
      (xy - x * y / total + kSlopePrior) / (xx - x * x / total + kSlopePrior), -1.0, 3.0);
  return SizeFit{static_cast<float>((y - slope * x) / total), static_cast<float>(slope)};
}

Doubts Knowledge::doubts_about(const Scene& scene, float log_slowdown) const {
  const WorkState& work = works[scene.subject];
  const WorkState& kin = works[network.kin_of(scene.subject)];
  const float size =
      kMisfitFloor + (network.quantity == Quantity::time ? std::abs(log_slowdown) : 0);
  Doubts result{work.misfit * size * size, 0, (1 + log_slots(scene.beside)) / (1 + kin.cells)};
  for (const Scene::Member& member : scene.company()) {
    const Place other = network.kin_of(member.place);
    const float square = log_slots(member.slots) * log_slots(member.slots);
    result[kNewPair] += square / (1 + 4 * kin.exposure[other % kin.exposure.size()]);
    result[kNewcomer] += square / (1 + works[other].appearances);
  }
  for (std::size_t i = 0; i < kDoubts; ++i) result[i] *= doubts[i];
  return result;
}

// Weighs the cell and the network by their precisions.
void Knowledge::consult_cell(Forecast& forecast, float contextless) const {
  const CellSummary& cell = cells[*forecast.cell];
  const float validity_now = validity(forecast.scene, cell.seen);
  if (validity_now == 0) return;
  forecast.noise *= cell.noise;
  const float* context = context_of(*forecast.cell);
  const float gap =
      cell.centre - contextless - network.context_effect(forecast.scene.subject, context);
  float evidence = cell.evidence * validity_now;
  evidence /= 1 + evidence * static_cast<float>(now - cell.seen) / kCellLife;
  // A gap that many measurements confirm is the network's error, however sure it was.
  const float doubt =
      forecast.doubt + (cell.evidence < kConfirmedEvidence ? 0 : 0.25F * gap * gap * validity_now);
  // Of two stories, the likelier one has the least absolute error, so doubt is sharpened.
  const float belief = cell.trust * cell.trust * (3 - 2 * cell.trust);
  const float gain = belief * doubt * evidence / (doubt * evidence + forecast.noise);
  const float bounded_gap = std::clamp(gap, -0.5F, 0.5F);
  forecast.blended += gain * gap;
  for (std::size_t i = 0; i < smooth_among(network.context_terms); ++i) {
    forecast.departure[i] -= gain * context[i];
  }
  forecast.hints[kTowardsCell] = belief * (1 - gain) * bounded_gap * validity_now;
  forecast.hints[kFromCell] = cell.evidence < kYoungEvidence ? gain * bounded_gap : 0;
  forecast.doubt = (1 - gain) * doubt;
}

Forecast Knowledge::forecast(const Question& question, const ContextTerms& context) const {
  Place subject = place_of(question.work);
  const bool timed = works[subject].timings > 0;
  const bool sized = is_usable(question.group_size);
  const float log_size = sized ? static_cast<float>(std::log(question.group_size)) : 0;
  float base = network.traits[subject].base;
  float base_sigma = 0;
  bool new_size = false;
  if (!timed) {
    const Place family = family_place(question.family);
    const auto fit = sized ? fit_size(family, log_size) : std::nullopt;
    base = fit ? fit->base : usual_base;
    base_sigma = fit ? std::sqrt(new_size_doubt) : kUntimedSigma;
    new_size = fit.has_value();
    if (fit || subject == kStranger) subject = family;
  }

  Forecast result{.timed = timed,
                  .new_size = new_size,
                  .scene = scene_of(subject, question),
                  .cell_key = cell_key_of(question)};
  const WorkState& work = works[subject];
  const WorkState& kin = works[network.kin_of(subject)];
  result.cell = cell_indices.find(result.cell_key);
  if (timed && result.scene.beside == 0 && !(result.cell && cells[*result.cell].evidence > 0)) {
    // Until it runs alone, nothing settles how its time divides into base and slowdown.
    base = work.fastest.value_or(base);
    base_sigma = kUnseenAloneSigma;
  }
  const float log_slowdown =
      std::clamp(network.log_slowdown(result.scene), kLeastLogSlowdown, kMostLogSlowdown);
  result.base = base;
  result.blended = result.general =
      base + log_slowdown + network.context_effect(subject, context.data());
  const std::size_t smooth = smooth_among(network.context_terms);
  std::copy_n(context.begin(), smooth, result.departure.begin());
  result.noise = noise * work.noise;
  result.doubts = doubts_about(result.scene, log_slowdown);
  result.doubt = result.general_doubt =
      std::reduce(result.doubts.begin(), result.doubts.end()) + base_sigma * base_sigma;
  result.setting = level;
  result.slow_accidents = timed ? work.slow_accidents : slow_accidents;
  result.fast_accidents = fast_accidents;
  result.hints[kDeviceLast] = last;
  result.hints[kDeviceFast] = fast;
  result.hints[kDeviceSlow] = slow;
  if (timed) {
    if (result.cell) consult_cell(result, base + log_slowdown);
    result.setting += work.level;
    if (sized && work.log_size) result.setting += work.size_slope * (log_size - *work.log_size);
    result.hints[kSameCell] = work.last_cell == result.cell_key ? work.same_cell : 0;
    result.hints[kWorkLast] = work.last;
    result.hints[kWorkFast] = work.fast;
    result.hints[kWorkSlow] = work.slow;
  }
  result.blended += dot(&weights[kHints], result.departure.data(), smooth) +
                    dot(kin.departure_weights.data(), result.departure.data(), smooth);
  result.centre =
      std::clamp(result.blended + result.setting + dot(weights.data(), result.hints.data(), kHints),
                 -kMostLogValue, kMostLogValue);
  result.sigma = std::min(std::sqrt(result.noise + result.doubt), kMostSigma);
  return result;
}

}  // namespace ct::automatic
