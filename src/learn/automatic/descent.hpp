// Trains the network by Adam on small batches. Predictions come from a running average of the
// weights, which is free of the jitter of single steps.
#pragma once

#include "core/rng.hpp"
#include "learn/automatic/forward_pass.hpp"

namespace ct::automatic {

inline constexpr std::size_t kBatch = 16;

struct Example {
  const Scene* scene = nullptr;
  const float* context = nullptr;
  float target = 0;  // base, log slowdown and the effect of the context
  float weight = 0;
};

using Batch = std::array<Example, kBatch>;

class Descent {
 public:
  // Sets up `average`, which it keeps up to date, and which must outlive it.
  Descent(Quantity quantity, std::size_t context_terms, Rng& rng, Network& average);

  // Gives a new or reused place fresh traits.
  void admit(Place place, Rng& rng);
  void set_family(Place place, Place family);
  void set_base(Place place, float base);
  void set_scale(float scale);

  // Each distinct scene counts as evidence, which loosens the pull of the weights towards 0.
  void count(const Scene& scene);

  // Falls from 1 as evidence grows.
  float pace() const;

  void step(const Batch& batch);

 private:
  struct Mover {
    Traits gradient;
    Traits square;     // running mean of the gradient's
    float warmth = 0;  // how far that mean has left its start at 0
    float scenes = 0;
    bool touched = false;
  };

  // The slopes of the loss: in each example's answer, and in the inputs that traits make.
  using Pulls = std::array<float, kBatch>;
  using InputSlopes = std::array<float, kBatch * kCountsAt>;

  Pulls pulls_of(const Batch& batch, const ForwardPass<kBatch>& pass) const;
  InputSlopes differentiate_weights(const ForwardPass<kBatch>& pass, const Pulls& pulls);
  void differentiate_traits(const Batch& batch, const ForwardPass<kBatch>& pass, const Pulls& pulls,
                            const InputSlopes& inputs);
  template <typename Add>
  void add_gradient(Place work, const Add& add_to);
  void move_slopes(const Batch& batch, const Pulls& pulls);
  void move_weights();
  void move_traits(Place place);

  Network* average_;
  Network live_;
  Weights gradient_;
  Weights momentum_;
  Weights square_;
  std::array<float, kWide * kCountsAt> turned_first_{};
  std::array<float, kNarrow * kWide> turned_second_{};
  std::uint64_t steps_ = 0;
  float warmth_ = 0;
  float scenes_ = 0;
  std::vector<Mover> movers_;
  std::vector<Place> touched_;
};

}  // namespace ct::automatic
