// The thesis's offline experiment: a grid search, scored by k-fold validation on a whole file.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.hpp"
#include "learn/model.hpp"

namespace ct {

inline constexpr std::size_t kMaxFolds = 20;

struct ValidationSettings {
  std::size_t rails = 0;
  std::size_t folds = 5;  // 2 to kMaxFolds
  std::uint64_t seed = 1;
};

struct FoldScore {
  double mean = 0;       // over the folds
  double deviation = 0;  // the sample standard deviation between them
};

// Of time, or of one rail.
struct Validation {
  std::string parameters;  // the grid's best, such as "C=10 gamma=0.03 epsilon=0.05"
  FoldScore mape;          // in percent
  FoldScore rmse;          // in milliseconds or watts

  // A rail has one row for each mix. With 0, too few mixes measured this rail to fill the folds,
  // and the other fields mean nothing.
  std::size_t rows = 0;           // that were scored
  std::size_t training_rows = 0;  // the most that one fold's model was fitted on
};

// Called often, with the share of the work that is done, from 0 to 1.
using ValidationProgress = std::function<void(double done)>;

// `model` is "svr", "tree" or "tree-ensemble". Each of `mixes` holds rows that were measured
// together, which stay in one fold. Returns time first, then each rail. `progress` may be empty.
Result<std::vector<Validation>> validate_offline(std::string_view model,
                                                 std::span<const std::vector<Observation>> mixes,
                                                 const ValidationSettings& settings,
                                                 const ValidationProgress& progress = {});

}  // namespace ct
