// Trains the network by Adam on small batches. Predictions come from a running average of the
// weights, which is free of the jitter of single steps.
#pragma once

#include "core/rng.hpp"
#include "learn/automatic/network.hpp"

namespace ct::automatic {

inline constexpr std::size_t kBatch = 16;

struct Example {
  const Scene* scene = nullptr;
  const float* context = nullptr;
  float target = 0;  // base, log slowdown and the effect of the context
  float weight = 0;
};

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

  void step(const std::array<Example, kBatch>& batch);

 private:
  struct Mover {
    Traits gradient;
    Traits square;     // running mean of the gradient's
    float warmth = 0;  // how far that mean has left its start at 0
    float scenes = 0;
    bool touched = false;
  };

  Traits& gradient_of(Place place);
  void differentiate(const std::array<Example, kBatch>& batch);
  void move_slopes(Place row, const float* context, float pull);
  void move_weights();
  void move_traits(Place place);

  Network* average_;
  Network live_;
  Weights gradient_;
  Weights momentum_;
  Weights square_;
  float warmth_ = 0;
  float scenes_ = 0;
  std::vector<Mover> movers_;
  std::vector<Place> touched_;
};

}  // namespace ct::automatic
