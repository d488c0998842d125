#include "learn/automatic/descent.hpp"

#include <numbers>

#include "learn/automatic/forward_pass.hpp"

namespace ct::automatic {
namespace {

constexpr float kWeightRate = 0.004F;
constexpr float kTraitRate = 0.04F;
constexpr float kBypassRate = 0.002F;
constexpr float kSharedSlopeRate = 0.0003F;
constexpr float kSlopeRate = 0.001F;
constexpr float kMomentumRate = 0.1F;
constexpr float kWeightSquareRate = 0.005F;
constexpr float kTraitSquareRate = 0.02F;
constexpr float kAverageRate = 0.02F;
constexpr float kTraitAverageRate = 0.04F;

// Priors: the pull towards 0, divided by the scenes seen.
constexpr float kWeightPull = 15;
constexpr float kTraitPull = 4;
constexpr float kBypassPull = 4;
constexpr float kSharedSlopePull = 20;
constexpr float kSlopePull = 100;
constexpr float kKinPull = 0.3F;  // undivided, of a work towards its family

// Rates fall to half at this many scenes, when fine detail has come to matter more than speed.
constexpr float kSettledScenes = 4000;
constexpr float kLeastPace = 0.25F;

// The loss is absolute error, rounded off within this.
constexpr float kLossCorner = 0.04F;

constexpr float kTraitSpread = 0.3F;
constexpr float kLastSpread = 0.05F;

// Keeps roots off 0, and running means off the denormal numbers, which are very slow.
constexpr float kTiny = 1e-8F;

template <std::size_t N>
void randomise(std::array<float, N>& values, float spread, Rng& rng) {
  for (float& value : values) {
    value = spread * std::numbers::sqrt3_v<float> * static_cast<float>(2 * rng.uniform() - 1);
  }
}

template <std::size_t N>
void add(std::array<float, N>& sums, const std::array<float, N> terms) {
  for (std::size_t i = 0; i < N; ++i) sums[i] += terms[i];
}

float pace_at(float scenes) { return std::max(kLeastPace, 1 / (1 + scenes / kSettledScenes)); }

}  // namespace

Descent::Descent(Quantity quantity, std::size_t context_terms, Rng& rng, Network& average)
    : average_(&average), live_{.quantity = quantity, .context_terms = context_terms}, movers_(1) {
  randomise(live_.weights.first, 1 / std::sqrt(float{kInputs}), rng);
  randomise(live_.weights.second, 1 / std::sqrt(float{kWide}), rng);
  randomise(live_.weights.last, kLastSpread, rng);
  live_.context_slopes.resize(context_terms);
  average = live_;
}

void Descent::admit(Place place, Rng& rng) {
  const std::size_t size = std::max<std::size_t>(movers_.size(), place + 1U);
  Traits fresh;
  randomise(fresh.nature, kTraitSpread, rng);
  for (Network* network : {&live_, average_}) {
    network->traits.resize(size);
    network->family.resize(size);
    network->traits[place] = fresh;
    network->family[place] = kStranger;
    network->context_slopes.resize(size * live_.context_terms);
    std::fill_n(network->context_slopes.data() + place * live_.context_terms, live_.context_terms,
                0);
  }
  movers_.resize(size);
  movers_[place] = {};
}

void Descent::set_family(Place place, Place family) {
  for (Network* network : {&live_, average_}) {
    network->family[place] = family;
    network->traits[place] = {};
  }
}

void Descent::set_base(Place place, float base) {
  for (Network* network : {&live_, average_}) network->traits[place].base = base;
}

void Descent::set_scale(float scale) { live_.scale = average_->scale = scale; }

void Descent::count(const Scene& scene) {
  const auto credit = [&](Place place) {
    ++movers_[place].scenes;
    ++movers_[live_.family[place]].scenes;
  };
  ++scenes_;
  credit(scene.subject);
  for (const Scene::Member& member : scene.company()) {
    if (member.place != scene.subject) credit(member.place);
  }
}

void Descent::step(const std::array<Example, kBatch>& batch) {
  run_wide([&] {
    differentiate(batch);
    move_weights();
    for (const Place place : touched_) move_traits(place);
  });
  touched_.clear();
}

Traits& Descent::gradient_of(Place place) {
  Mover& mover = movers_[place];
  // The stranger's traits stay 0: it is also the family of those that have none.
  if (!mover.touched && place != kStranger) {
    mover.touched = true;
    mover.gradient = {};
    touched_.push_back(place);
  }
  return mover.gradient;
}

void Descent::differentiate(const std::array<Example, kBatch>& batch) {
  std::array<const Scene*, kBatch> scenes{};
  std::ranges::transform(batch, scenes.begin(), &Example::scene);
  ForwardPass<kBatch> pass;
  pass.run(live_, scenes);

  const Weights& weights = live_.weights;
  std::array<float, kBatch * kNarrow> narrow;
  std::array<float, kNarrow> last{};
  std::array<float, kNarrow> second_bias{};
  for (std::size_t b = 0; b < kBatch; ++b) {
    const Scene& scene = *scenes[b];
    float answer = live_.traits[scene.subject].base + pass.output[b];
    for (std::size_t i = 0; i < live_.context_terms; ++i) {
      answer += live_.context_slope(scene.subject, i) * batch[b].context[i];
    }
    const float error = (answer - batch[b].target) / live_.scale;
    const float pull =
        batch[b].weight * error / std::sqrt(error * error + kLossCorner * kLossCorner);
    const float top = pull * pass.output_slope[b] / live_.scale;
    for (const Place place : {scene.subject, live_.family[scene.subject]}) {
      gradient_of(place).offset += top;
      gradient_of(place).own_slope += top * log_slots(scene.own - 1U);
    }
    gradient_of(scene.subject).base += pull;
    move_slopes(kStranger, batch[b].context, pull);
    move_slopes(live_.kin_of(scene.subject), batch[b].context, pull);
    for (std::size_t i = 0; i < kNarrow; ++i) {
      const float unit = pass.narrow[b * kNarrow + i];
      const float slope = top * weights.last[i] * (unit > 0 ? 1 : kLeak);
      narrow[b * kNarrow + i] = slope;
      last[i] += top * unit;
      second_bias[i] += slope;
    }
  }
  gradient_.last = last;
  gradient_.second_bias = second_bias;
  multiply<kWide, kBatch, kNarrow, true>(pass.wide.data(), narrow.data(), gradient_.second.data());

  std::array<float, kCountsAt * kWide> turned;
  std::array<float, kBatch * kWide> wide;
  transpose<kWide, kNarrow>(weights.second.data(), turned.data());
  multiply<kBatch, kNarrow, kWide>(narrow.data(), turned.data(), wide.data());
  for (std::size_t i = 0; i < wide.size(); ++i) wide[i] = pass.wide[i] > 0 ? wide[i] : 0;
  multiply<kInputs, kBatch, kWide, true>(pass.inputs.data(), wide.data(), gradient_.first.data());

  std::array<float, kBatch * kCountsAt> inputs;
  transpose<kCountsAt, kWide>(weights.first.data(), turned.data());
  multiply<kBatch, kWide, kCountsAt>(wide.data(), turned.data(), inputs.data());
  for (std::size_t b = 0; b < kBatch; ++b) {
    const float* value = &pass.inputs[b * kInputs];
    const float* slope = &inputs[b * kCountsAt];
    TraitRow nature;
    TraitRow load;
    for (std::size_t i = 0; i < kTraits; ++i) {
      nature[i] = slope[kNatureAt + i] + slope[kProductAt + i] * value[kLoadAt + i];
      load[i] = (slope[kLoadAt + i] + slope[kProductAt + i] * value[kNatureAt + i]) *
                pass.load_slope[b][i];
    }
    const Place subject = scenes[b]->subject;
    for (const Place place : {subject, live_.family[subject]}) {
      add(gradient_of(place).nature, nature);
    }
    for (const Scene::Member& member : scenes[b]->company()) {
      TraitRow pressure = pressure_of(live_, member.place);
      for (std::size_t i = 0; i < kTraits; ++i) {
        const float square = pressure[i] * pressure[i];
        pressure[i] = load[i] * static_cast<float>(member.slots) * square / (square + 0.25F);
      }
      for (const Place place : {member.place, live_.family[member.place]}) {
        add(gradient_of(place).pressure, pressure);
      }
    }
  }
}

// Plain descent will do here, since the terms are of unit size and the pull is bounded.
void Descent::move_slopes(Place row, const float* context, float pull) {
  const bool shared = row == kStranger;
  const float rate = pace_at(scenes_) * (shared ? kSharedSlopeRate : kSlopeRate);
  const float prior =
      shared ? kSharedSlopePull / (scenes_ + 2) : kSlopePull / (movers_[row].scenes + 2);
  const float average_rate = shared ? kAverageRate / kBatch : kAverageRate;
  for (std::size_t i = 0; i < live_.context_terms; ++i) {
    float& slope = live_.context_slopes[row * live_.context_terms + i];
    float& average = average_->context_slopes[row * live_.context_terms + i];
    slope -= rate * (live_.scale * pull * context[i] + prior * slope + kTiny);
    average += average_rate * (slope - average);
  }
}

void Descent::move_weights() {
  warmth_ += kWeightSquareRate * (1 - warmth_);
  const float rate = kWeightRate * pace_at(scenes_);
  const float stride = rate * std::sqrt(warmth_);
  const float keep = 1 - rate * kWeightPull / (scenes_ + 30);
  const auto move = [&](auto part) {
    auto& __restrict averages = average_->weights.*part;
    for (std::size_t i = 0; i < averages.size(); ++i) {
      const float gradient = (gradient_.*part)[i] + kTiny;
      float& momentum = (momentum_.*part)[i];
      float& square = (square_.*part)[i];
      float& weight = (live_.weights.*part)[i];
      momentum += kMomentumRate * (gradient - momentum);
      square += kWeightSquareRate * (gradient * gradient + kTiny - square);
      weight = keep * weight - stride * momentum / std::sqrt(square);
      averages[i] += kAverageRate * (weight - averages[i]);
    }
  };
  move(&Weights::first);
  move(&Weights::second);
  move(&Weights::second_bias);
  move(&Weights::last);
}

void Descent::move_traits(Place place) {
  Mover& mover = movers_[place];
  mover.touched = false;
  mover.warmth += kTraitSquareRate * (1 - mover.warmth);
  add(mover.gradient.nature, mover.gradient.pressure);

  const float pace = pace_at(mover.scenes * 4);
  const float stride = std::sqrt(mover.warmth);
  const float kin_pull = live_.family[place] == kStranger ? 0 : kKinPull;
  const float youth = 1 / (mover.scenes + 2);
  // Copies, which the compiler knows not to overlap.
  Traits live = live_.traits[place];
  Traits average = average_->traits[place];
  const auto move = [&](auto value_in, float rate, float pull) {
    const float gradient = value_in(mover.gradient) + kTiny;
    float& square = value_in(mover.square);
    float& value = value_in(live);
    square += kTraitSquareRate * (gradient * gradient + kTiny - square);
    value -= pace * rate * (stride * gradient / std::sqrt(square) + pull * value);
    value_in(average) += kTraitAverageRate * (value - value_in(average));
  };
  const float pull = kTraitPull * youth + kin_pull;
  for (std::size_t i = 0; i < kTraits; ++i) {
    move([i](Traits& traits) -> float& { return traits.nature[i]; }, kTraitRate, pull);
    move([i](Traits& traits) -> float& { return traits.pressure[i]; }, kTraitRate, pull);
  }
  const float bypass_pull = kBypassPull * youth + kin_pull;
  move([](Traits& traits) -> float& { return traits.offset; }, kBypassRate, bypass_pull);
  move([](Traits& traits) -> float& { return traits.own_slope; }, kBypassRate, bypass_pull);
  move([](Traits& traits) -> float& { return traits.base; }, kBypassRate* live_.scale, 0);
  live_.traits[place] = live;
  average_->traits[place] = average;
}

}  // namespace ct::automatic
