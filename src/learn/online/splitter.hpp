// Gathers a leaf's evidence for each way to split it, and applies Hoeffding's bound.
#pragma once

#include <bitset>
#include <cstddef>
#include <optional>
#include <vector>

#include "learn/online/inputs.hpp"
#include "learn/online/leaf_model.hpp"

namespace ct::online {

// A leaf weighs the first features that are not 0 in it, at a few thresholds each.
inline constexpr std::size_t kMaxSplitFeatures = 48;
inline constexpr std::size_t kMaxBins = 16;

// Sends left either a set of works, or the values of one feature up to a threshold.
struct Rule {
  std::optional<Feature> feature;
  double threshold = 0;
  std::bitset<kMaxWorks + 1> works;

  bool sends_left(const Inputs& inputs) const {
    return feature ? inputs[*feature] <= threshold : works[inputs.work];
  }
};

struct Split {
  Rule rule;
  Tally left;
  Tally right;
};

class Splitter {
 public:
  void add(const Inputs& inputs, double target, double weight);

  // The split that most reduces the variance, if it is the best with probability 1 - `delta`, or
  // as good as tied with the next.
  std::optional<Split> choose(double delta) const;

  double weight() const { return total_.weight; }
  std::size_t candidates() const;

 private:
  struct Bin {
    double value = 0;
    Tally tally;
  };

  // Rows in which the feature is 0 are left out, and found by subtraction.
  struct Histogram {
    Feature feature = 0;
    std::vector<Bin> bins;  // by value
  };

  struct Cut {
    double merit = 0;  // the fall in the sum of squared errors
    double threshold = 0;
    Tally left;
  };

  static void add_to(std::vector<Bin>& bins, double value, const Tally& tally);
  static void merge_closest(std::vector<Bin>& bins);
  Cut best_cut(const std::vector<Bin>& bins) const;
  void list_with_zero(const Histogram& histogram, std::vector<Bin>& bins) const;
  void list_by_mean(std::vector<Bin>& bins) const;
  Rule rule_for_works(const Cut& cut) const;

  Tally total_;
  double squares_ = 0;
  double rows_ = 0;
  std::vector<Bin> works_;             // by number
  std::vector<Histogram> histograms_;  // by feature
};

}  // namespace ct::online
