#include "learn/offline/regression_tree.hpp"

#include <algorithm>
#include <numeric>

namespace ct::offline {
namespace {

constexpr std::size_t kMostBins = 48;

// Smaller gains are rounding errors.
constexpr double kLeastGain = 1e-9;

float value_at(const Features& input, std::uint32_t column) {
  for (const Feature& feature : input) {
    if (feature.column >= column) return feature.column == column ? feature.value : 0;
  }
  return 0;
}

// Between all distinct values if they are few, else between quantiles.
std::vector<float> choose_cuts(std::vector<float> nonzero) {
  std::ranges::sort(nonzero);
  std::vector<float> levels;
  std::ranges::unique_copy(nonzero, std::back_inserter(levels));
  if (levels.size() > kMostBins) {
    levels.resize(kMostBins);
    for (std::size_t i = 0; i < kMostBins; ++i) {
      levels[i] = nonzero[i * (nonzero.size() - 1) / (kMostBins - 1)];
    }
  }
  levels.insert(std::ranges::lower_bound(levels, 0.0F), 0.0F);
  std::vector<float> cuts;
  for (std::size_t i = 1; i < levels.size(); ++i) {
    if (levels[i - 1] < levels[i]) cuts.push_back(std::midpoint(levels[i - 1], levels[i]));
  }
  return cuts;
}

std::uint32_t bin_of(const std::vector<float>& cuts, float value) {
  return static_cast<std::uint32_t>(std::ranges::lower_bound(cuts, value) - cuts.begin());
}

float median_output(std::span<const double> outputs, std::span<std::uint32_t> rows) {
  const auto output = [&](std::uint32_t row) { return outputs[row]; };
  const auto upper = rows.begin() + rows.size() / 2;
  std::ranges::nth_element(rows, upper, {}, output);
  const auto lower =
      rows.size() % 2 == 1 ? upper : std::ranges::max_element(rows.begin(), upper, {}, output);
  return static_cast<float>((outputs[*lower] + outputs[*upper]) / 2);
}

}  // namespace

double RegressionTree::predict(const Features& input) const {
  const Node* node = nodes_.data();
  while (node->left != 0) {
    node = &nodes_[node->left + (value_at(input, node->column) <= node->value ? 0 : 1)];
  }
  return node->value;
}

TreeGrower::TreeGrower(std::span<const Features> inputs) : inputs_(inputs) {
  std::vector<std::vector<float>> values;
  for (const Features& input : inputs) {
    for (const Feature& feature : input) {
      if (feature.column >= values.size()) values.resize(feature.column + 1);
      values[feature.column].push_back(feature.value);
    }
  }
  for (std::vector<float>& nonzero : values) {
    Column column{.cuts = choose_cuts(std::move(nonzero))};
    column.first_bin = static_cast<std::uint32_t>(bins_.size());
    column.zero_bin = column.first_bin + bin_of(column.cuts, 0);
    bins_.resize(bins_.size() + column.cuts.size() + 1);
    columns_.push_back(std::move(column));
  }
  for (const Features& input : inputs) {
    std::vector<Cell>& cells = cells_.emplace_back();
    cells.reserve(input.size());
    for (const Feature& feature : input) {
      const Column& column = columns_[feature.column];
      cells.push_back({feature.column, column.first_bin + bin_of(column.cuts, feature.value)});
    }
  }
}

TreeGrower::Split TreeGrower::best_split(std::span<const double> outputs,
                                         std::span<const std::uint32_t> rows, double leaf_rows) {
  Total all{.count = static_cast<double>(rows.size())};
  std::vector<std::uint32_t> present;
  for (const std::uint32_t row : rows) {
    const double output = outputs[row];
    all.sum += output;
    for (const Cell& cell : cells_[row]) {
      Total& nonzero = columns_[cell.column].nonzero;
      if (nonzero.count == 0) present.push_back(cell.column);
      nonzero.sum += output;
      nonzero.count += 1;
      bins_[cell.bin].sum += output;
      bins_[cell.bin].count += 1;
    }
  }

  Split best;
  for (const std::uint32_t index : present) {
    Column& column = columns_[index];
    bins_[column.zero_bin].sum += all.sum - column.nonzero.sum;
    bins_[column.zero_bin].count += all.count - column.nonzero.count;
    Total left;
    for (std::size_t cut = 0; cut < column.cuts.size(); ++cut) {
      const Total& bin = bins_[column.first_bin + cut];
      if (bin.count == 0) continue;
      left.sum += bin.sum;
      left.count += bin.count;
      const Total right{all.sum - left.sum, all.count - left.count};
      if (left.count < leaf_rows || right.count < leaf_rows) continue;
      const double step = left.sum / left.count - right.sum / right.count;
      const double gain = step * step * left.count * right.count / all.count;
      if (gain > best.gain + kLeastGain) best = {index, column.cuts[cut], gain};
    }
    std::fill_n(bins_.begin() + column.first_bin, column.cuts.size() + 1, Total{});
    column.nonzero = {};
  }
  return best;
}

RegressionTree TreeGrower::grow(std::span<const double> outputs, std::vector<std::uint32_t> rows,
                                const TreeLimits& limits) {
  struct Bud {
    std::uint32_t node = 0;
    std::uint32_t depth = 0;
    std::span<std::uint32_t> rows;
  };
  RegressionTree tree;
  tree.nodes_.resize(1);
  std::vector<Bud> buds{{.rows = rows}};
  while (!buds.empty()) {
    const Bud bud = buds.back();
    buds.pop_back();
    const bool may_split = bud.depth < limits.depth && bud.rows.size() >= 2 * limits.leaf_rows;
    const Split split = may_split ? best_split(outputs, bud.rows, limits.leaf_rows) : Split{};
    if (split.gain == 0) {
      tree.nodes_[bud.node].value = median_output(outputs, bud.rows);
      continue;
    }
    const auto right = std::partition(bud.rows.begin(), bud.rows.end(), [&](std::uint32_t row) {
      return value_at(inputs_[row], split.column) <= split.cut;
    });
    const auto left_node = static_cast<std::uint32_t>(tree.nodes_.size());
    tree.nodes_.resize(left_node + 2);
    tree.nodes_[bud.node] = {split.column, left_node, split.cut};
    buds.push_back({left_node, bud.depth + 1, {bud.rows.begin(), right}});
    buds.push_back({left_node + 1, bud.depth + 1, {right, bud.rows.end()}});
  }
  return tree;
}

}  // namespace ct::offline
