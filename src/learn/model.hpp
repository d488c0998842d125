// Online models of time per group in a mix.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/predictor.hpp"

namespace ct {

struct KnownWork {
  WorkKey work{};
  std::uint64_t observations = 0;
};

// Learns one device. Used by one thread at a time; its memory is bounded.
class Model {
 public:
  virtual ~Model() = default;

  // Ignores an observation whose time is not positive and finite.
  virtual void learn(const Observation& observation) = 0;

  // What it knows now, unaffected by later learning. Cheap enough to take after every batch.
  virtual std::shared_ptr<const Predictor> snapshot() = 0;

  virtual std::vector<KnownWork> known() const = 0;
};

std::unique_ptr<Model> make_model(std::uint32_t slots);

}  // namespace ct
