#include "bound/master.hpp"

#include <coin/Clp_C_Interface.h>

#include <algorithm>
#include <mutex>

namespace ct::bound {
namespace {

constexpr double kTolerance = 1e-9;
constexpr int kMostPivots = 100'000;

// CLP keeps a few counters in globals.
std::mutex solver_mutex;

}  // namespace

Master::Master(std::span<const double> demands)
    : model_(nullptr, [](void* model) { Clp_deleteModel(static_cast<Clp_Simplex*>(model)); }) {
  const std::scoped_lock lock(solver_mutex);
  Clp_Simplex* model = Clp_newModel();
  model_.reset(model);
  Clp_setLogLevel(model, 0);
  Clp_setPrimalTolerance(model, kTolerance);
  Clp_setDualTolerance(model, kTolerance);
  Clp_setMaximumIterations(model, kMostPivots);
  Clp_loadProblem(model, 0, static_cast<int>(demands.size()), starts_.data(), nullptr, nullptr,
                  nullptr, nullptr, nullptr, demands.data(), nullptr);
}

void Master::add_column(double cost, std::span<const int> rows, std::span<const double> entries) {
  costs_.push_back(cost);
  rows_.insert(rows_.end(), rows.begin(), rows.end());
  entries_.insert(entries_.end(), entries.begin(), entries.end());
  starts_.push_back(static_cast<int>(rows_.size()));
}

std::optional<Master::Solution> Master::solve() {
  const std::scoped_lock lock(solver_mutex);
  auto* model = static_cast<Clp_Simplex*>(model_.get());
  Clp_addColumns(model, static_cast<int>(costs_.size()), nullptr, nullptr, costs_.data(),
                 starts_.data(), rows_.data(), entries_.data());
  starts_.resize(1);
  rows_.clear();
  entries_.clear();
  costs_.clear();
  Clp_primal(model, 0);
  if (Clp_status(model) != 0) Clp_dual(model, 0);
  if (Clp_status(model) != 0) return {};
  const double* prices = Clp_getRowPrice(model);
  const double* amounts = Clp_getColSolution(model);
  Solution solution{.cost = Clp_objectiveValue(model),
                    .prices = {prices, prices + Clp_numberRows(model)},
                    .amounts = {amounts, amounts + Clp_numberColumns(model)}};
  for (double& price : solution.prices) price = std::max(price, 0.0);
  return solution;
}

}  // namespace ct::bound
