#include "learn/online/splitter.hpp"

#include <algorithm>
#include <cmath>

namespace ct::online {
namespace {

constexpr double kLeastSideWeight = 5;
constexpr double kTie = 0.05;
constexpr double kSameMerit = 1e-9;

// Among splits of pure noise, the best often leads the next by far. So a split must also remove
// this many rows' worth of variance.
constexpr double kLeastMeritInRows = 6;

// Smaller differences between the sides, relative to the mean, are rounding.
constexpr double kLeastRelativeMerit = 1e-14;

}  // namespace

void Splitter::add(const Inputs& inputs, double target, double weight) {
  const Tally tally{weight, weight * target};
  total_ = total_ + tally;
  squares_ += weight * target * target;
  ++rows_;
  add_to(works_, inputs.work, tally);

  for (const auto& [feature, value] : inputs.terms) {
    auto histogram = std::ranges::lower_bound(histograms_, feature, {}, &Histogram::feature);
    if (histogram == histograms_.end() || histogram->feature != feature) {
      if (histograms_.size() == kMaxSplitFeatures) continue;
      histogram = histograms_.insert(histogram, {feature});
    }
    add_to(histogram->bins, value, tally);
    if (histogram->bins.size() == kMaxBins) merge_closest(histogram->bins);
  }
}

void Splitter::add_to(std::vector<Bin>& bins, double value, const Tally& tally) {
  const auto bin = std::ranges::lower_bound(bins, value, {}, &Bin::value);
  if (bin != bins.end() && bin->value == value) {
    bin->tally = bin->tally + tally;
  } else {
    bins.insert(bin, {value, tally});
  }
}

void Splitter::merge_closest(std::vector<Bin>& bins) {
  auto lower = bins.begin();
  for (auto bin = lower + 1; bin + 1 != bins.end(); ++bin) {
    if (bin[1].value - bin->value < lower[1].value - lower->value) lower = bin;
  }
  const auto upper = lower + 1;
  lower->tally = lower->tally + upper->tally;
  lower->value += (upper->value - lower->value) * upper->tally.weight / lower->tally.weight;
  bins.erase(upper);
}

void Splitter::list_with_zero(const Histogram& histogram, std::vector<Bin>& bins) const {
  bins = histogram.bins;
  Tally zero = total_;
  for (const Bin& bin : bins) zero = zero - bin.tally;
  if (zero.weight > 0) add_to(bins, 0, zero);
}

// The best way to part the works in two is a cut in the order of their means.
void Splitter::list_by_mean(std::vector<Bin>& bins) const {
  bins.clear();
  for (const Bin& work : works_) add_to(bins, work.tally.mean(), work.tally);
}

Splitter::Cut Splitter::best_cut(const std::vector<Bin>& bins) const {
  Cut best;
  Tally left;
  for (std::size_t i = 0; i + 1 < bins.size(); ++i) {
    left = left + bins[i].tally;
    const Tally right = total_ - left;
    if (std::min(left.weight, right.weight) < kLeastSideWeight) continue;
    const double gap = left.mean() - right.mean();
    const double merit = gap * gap * left.weight * right.weight / total_.weight;
    if (merit > best.merit) best = {merit, (bins[i].value + bins[i + 1].value) / 2, left};
  }
  return best;
}

Rule Splitter::rule_for_works(const Cut& cut) const {
  Rule rule;
  // Works that this leaf has not seen follow the majority.
  if (2 * cut.left.weight > total_.weight) rule.works.set();
  for (const Bin& work : works_) {
    rule.works[static_cast<std::size_t>(work.value)] = work.tally.mean() <= cut.threshold;
  }
  return rule;
}

std::optional<Split> Splitter::choose(double delta) const {
  if (rows_ == 0) return {};
  std::vector<Bin> bins;
  bins.reserve(std::max(kMaxBins, works_.size()));
  list_by_mean(bins);
  Cut best = best_cut(bins);
  std::optional<Feature> best_feature;
  double next_merit = 0;
  for (const Histogram& histogram : histograms_) {
    list_with_zero(histogram, bins);
    const Cut cut = best_cut(bins);
    // This parts the rows alike, so is no rival: a work that runs alone is also told by its slots.
    if (std::abs(cut.merit - best.merit) <= kSameMerit * best.merit) continue;
    next_merit = std::max(next_merit, std::min(cut.merit, best.merit));
    if (cut.merit > best.merit) {
      best = cut;
      best_feature = histogram.feature;
    }
  }

  const double scatter = squares_ - total_.sum * total_.mean();
  if (best.merit <= kLeastRelativeMerit * squares_) return {};
  if (best.merit < kLeastMeritInRows * scatter / rows_) return {};
  const double bound = std::sqrt(-std::log(delta) / (2 * total_.weight));
  if (next_merit >= (1 - bound) * best.merit && bound >= kTie) return {};

  const Rule rule = best_feature ? Rule{best_feature, best.threshold} : rule_for_works(best);
  return Split{rule, best.left, total_ - best.left};
}

std::size_t Splitter::candidates() const {
  std::size_t count = works_.size();
  for (const Histogram& histogram : histograms_) count += histogram.bins.size();
  return count;
}

}  // namespace ct::online
