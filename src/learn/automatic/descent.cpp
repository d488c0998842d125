#include "learn/automatic/descent.hpp"

#include <numbers>
#include <utility>

#include "learn/automatic/context.hpp"

namespace ct::automatic {
namespace {

constexpr float kWeightRate = 0.004F;
constexpr float kTraitRate = 0.04F;
constexpr float kBypassRate = 0.003F;
constexpr float kSharedSlopeRate = 0.0003F;
constexpr float kSlopeRate = 0.0006F;
constexpr float kMomentumRate = 0.07F;
constexpr float kWeightSquareRate = 0.005F;
constexpr float kTraitSquareRate = 0.02F;
constexpr float kAverageRate = 0.02F;
constexpr float kTraitAverageRate = 0.03F;

// Priors: the pull towards 0, divided by the scenes seen.
constexpr float kWeightPull = 20;
constexpr float kTraitPull = 3;
constexpr float kBypassPull = 4;
constexpr float kSharedSlopePull = 20;
constexpr float kSlopePull = 300;
constexpr float kKinPull = 0.3F;  // undivided, of a work towards its family

// Rates fall to half at this many scenes, when fine detail has come to matter more than speed.
constexpr float kSettledScenes = 4000;
constexpr float kLeastPace = 0.25F;

// The loss is absolute error, rounded off within this.
constexpr float kLossCorner = 0.04F;

// The backward pass needs the weights transposed, and does as well with ones a few steps old.
constexpr std::uint64_t kStepsPerTurn = 4;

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

float Descent::pace() const { return pace_at(scenes_); }

void Descent::step(const Batch& batch) {
  std::array<const Scene*, kBatch> scenes{};
  std::ranges::transform(batch, scenes.begin(), &Example::scene);
  run_wide([&] {
    if (steps_++ % kStepsPerTurn == 0) {
      transpose<kCountsAt, kWide>(live_.weights.first.data(), turned_first_.data());
      transpose<kWide, kNarrow>(live_.weights.second.data(), turned_second_.data());
    }
    ForwardPass<kBatch> pass;
    pass.run(live_, scenes);
    const Pulls pulls = pulls_of(batch, pass);
    differentiate_traits(batch, pass, pulls, differentiate_weights(pass, pulls));
    if (live_.context_terms > 0) move_slopes(batch, pulls);
    move_weights();
    for (const Place place : touched_) move_traits(place);
  });
  touched_.clear();
}

Descent::Pulls Descent::pulls_of(const Batch& batch, const ForwardPass<kBatch>& pass) const {
  Pulls errors;
  Pulls pulls;
  for (std::size_t b = 0; b < kBatch; ++b) {
    const Place subject = batch[b].scene->subject;
    errors[b] = live_.traits[subject].base + pass.output[b] +
                live_.context_effect(subject, batch[b].context) - batch[b].target;
    pulls[b] = batch[b].weight;
  }
  const float corner = kLossCorner * live_.scale;
  for (std::size_t b = 0; b < kBatch; ++b) {
    pulls[b] *= errors[b] / std::sqrt(errors[b] * errors[b] + corner * corner);
  }
  return pulls;
}

Descent::InputSlopes Descent::differentiate_weights(const ForwardPass<kBatch>& pass,
                                                    const Pulls& pulls) {
  std::array<float, kBatch * kNarrow> narrow;
  std::array<float, kNarrow> last{};
  std::array<float, kNarrow> second_bias{};
  for (std::size_t b = 0; b < kBatch; ++b) {
    const float top = pulls[b] * pass.output_slope[b];
    for (std::size_t i = 0; i < kNarrow; ++i) {
      const float unit = pass.narrow[b * kNarrow + i];
      const float slope = top * live_.weights.last[i] * (unit > 0 ? 1 : kLeak);
      narrow[b * kNarrow + i] = slope;
      last[i] += top * unit;
      second_bias[i] += slope;
    }
  }
  gradient_.last = last;
  gradient_.second_bias = second_bias;
  multiply<kWide, kBatch, kNarrow, true>(pass.wide.data(), narrow.data(), gradient_.second.data());

  std::array<float, kBatch * kWide> wide;
  multiply<kBatch, kNarrow, kWide>(narrow.data(), turned_second_.data(), wide.data());
  for (std::size_t i = 0; i < wide.size(); ++i) wide[i] = pass.wide[i] > 0 ? wide[i] : 0;
  multiply<kInputs, kBatch, kWide, true>(pass.inputs.data(), wide.data(), gradient_.first.data());

  InputSlopes inputs;
  multiply<kBatch, kWide, kCountsAt>(wide.data(), turned_first_.data(), inputs.data());
  return inputs;
}

void Descent::differentiate_traits(const Batch& batch, const ForwardPass<kBatch>& pass,
                                   const Pulls& pulls, const InputSlopes& inputs) {
  for (std::size_t b = 0; b < kBatch; ++b) {
    const Scene& scene = *batch[b].scene;
    const float* value = &pass.inputs[b * kInputs];
    const float* slope = &inputs[b * kCountsAt];
    TraitRow nature;
    TraitRow load;
    for (std::size_t i = 0; i < kTraits; ++i) {
      nature[i] = slope[kNatureAt + i] + slope[kProductAt + i] * value[kLoadAt + i];
      load[i] = (slope[kLoadAt + i] + slope[kProductAt + i] * value[kNatureAt + i]) *
                pass.load_slope[b][i];
    }
    const float top = pulls[b] * pass.output_slope[b];
    add_gradient(scene.subject, [&](Traits& gradient) {
      add(gradient.nature, nature);
      gradient.offset += top;
      gradient.own_slope += top * value[kOwnLogAt];
    });
    movers_[scene.subject].gradient.base += pulls[b];
    for (const Scene::Member& member : scene.company()) {
      TraitRow pressure = pressure_of(live_, member.place);
      for (std::size_t i = 0; i < kTraits; ++i) {
        const float square = pressure[i] * pressure[i];
        pressure[i] = load[i] * static_cast<float>(member.slots) * square / (square + 0.25F);
      }
      add_gradient(member.place, [&](Traits& gradient) { add(gradient.pressure, pressure); });
    }
  }
}

// To a work and its family. The stranger's traits stay 0, as it is the family of those without one.
template <typename Add>
void Descent::add_gradient(Place work, const Add& add_to) {
  for (const Place place : {work, live_.family[work]}) {
    if (place == kStranger) return;
    Mover& mover = movers_[place];
    if (!std::exchange(mover.touched, true)) touched_.push_back(place);
    add_to(mover.gradient);
  }
}

// Plain descent will do here, since the terms are of unit size and the pulls are bounded.
void Descent::move_slopes(const Batch& batch, const Pulls& pulls) {
  const std::size_t terms = live_.context_terms;
  const float pace = pace_at(scenes_);
  const auto move = [&](Place row, const float* gradient, float factor, float rate, float prior) {
    float* slopes = &live_.context_slopes[row * terms];
    float* averages = &average_->context_slopes[row * terms];
    for (std::size_t i = 0; i < terms; ++i) {
      slopes[i] -= pace * rate * (factor * gradient[i] + prior * slopes[i] + kTiny);
      averages[i] += kAverageRate * (slopes[i] - averages[i]);
    }
  };
  ContextTerms shared{};
  for (std::size_t b = 0; b < kBatch; ++b) {
    const Place kin = live_.kin_of(batch[b].scene->subject);
    move(kin, batch[b].context, live_.scale * pulls[b], kSlopeRate,
         kSlopePull / (movers_[kin].scenes + 2));
    for (std::size_t i = 0; i < terms; ++i) shared[i] += pulls[b] * batch[b].context[i];
  }
  move(kStranger, shared.data(), live_.scale, kSharedSlopeRate,
       kBatch * kSharedSlopePull / (scenes_ + 2));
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
  mover.gradient = {};
  live_.traits[place] = live;
  average_->traits[place] = average;
}

}  // namespace ct::automatic
