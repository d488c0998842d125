#include "learn/offline/validation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/text.hpp"
#include "learn/offline/grid_search.hpp"

namespace ct {
namespace offline {
namespace {

// The experiment searches once, so it can afford more rows than a Model.
constexpr std::size_t kSearchRowsFactor = 2;

Result<const Method*> find_method(std::string_view name) {
  for (const Method* method : {&svr_method(), &tree_method(), &tree_ensemble_method()}) {
    if (method->name == to_lower(name)) return method;
  }
  return fail(COTENANT_INVALID,
              "'{}' is no offline model; for k-fold validation choose svr, tree or tree-ensemble",
              printable(name));
}

FoldScore summarise(std::span<const double> scores) {
  const auto count = static_cast<double>(scores.size());
  const double mean = std::accumulate(scores.begin(), scores.end(), 0.0) / count;
  double squares = 0;
  for (const double score : scores) squares += (score - mean) * (score - mean);
  return {mean, std::sqrt(squares / (count - 1))};
}

Validation score(Samples samples, std::span<const std::size_t> fold_of, std::size_t folds,
                 const SearchResult& result) {
  std::vector<double> mapes(folds);
  std::vector<double> rmses(folds);
  std::vector<std::size_t> rows(folds);
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const double relative = std::expm1(-result.log_errors[i]);
    mapes[fold_of[i]] += 100 * std::abs(relative);
    rmses[fold_of[i]] += std::pow(relative * samples[i]->value, 2);
    ++rows[fold_of[i]];
  }
  for (std::size_t fold = 0; fold < folds; ++fold) {
    mapes[fold] /= static_cast<double>(rows[fold]);
    rmses[fold] = std::sqrt(rmses[fold] / static_cast<double>(rows[fold]));
  }
  return {.parameters = result.best->parameters,
          .mape = summarise(mapes),
          .rmse = summarise(rmses),
          .rows = samples.size(),
          .training_rows = samples.size() - std::ranges::min(rows)};
}

Validation validate_target(const Method& method, Target target, std::span<const Sample> samples,
                           const ValidationSettings& settings, const ValidationProgress& progress) {
  const auto searched =
      draw_samples(samples, kSearchRowsFactor * method.search_rows, settings.seed);
  const auto scored = draw_samples(samples, method.validation_rows, settings.seed);
  const auto searched_folds = assign_folds(searched, settings.folds, settings.seed);
  const auto scored_folds = assign_folds(scored, settings.folds, settings.seed);
  if (searched_folds.empty() || scored_folds.empty()) return {};

  const bool rescores = scored.size() > searched.size();
  const std::size_t all_work =
      settings.folds * (method.grid.size() * searched.size() + (rescores ? scored.size() : 0));
  std::size_t work_done = 0;
  const auto search = [&](Samples rows, std::span<const std::size_t> fold_of,
                          std::span<const Candidate> grid) {
    return search_grid(target, rows, fold_of, grid, settings.seed, [&] {
      work_done += rows.size();
      progress(static_cast<double>(work_done) / static_cast<double>(all_work));
    });
  };
  SearchResult result = search(searched, searched_folds, method.grid);
  if (rescores) result = search(scored, scored_folds, {result.best, 1});
  return score(scored, scored_folds, settings.folds, result);
}

}  // namespace
}  // namespace offline

Result<std::vector<Validation>> validate_offline(std::string_view model,
                                                 std::span<const std::vector<Observation>> mixes,
                                                 const ValidationSettings& settings,
                                                 const ValidationProgress& progress) {
  CT_ASSIGN(const offline::Method* method, offline::find_method(model));
  if (settings.folds < 2 || settings.folds > kMaxFolds) {
    return fail(COTENANT_INVALID, "cannot validate with {} folds; give 2 to {}", settings.folds,
                kMaxFolds);
  }
  if (settings.rails > kMaxRails) {
    return fail(COTENANT_INVALID, "there are {} power rails; keep at most {}", settings.rails,
                kMaxRails);
  }

  std::vector<Validation> validations;
  for (std::size_t column = 0; column <= settings.rails; ++column) {
    const auto report = [&](double done) {
      if (!progress) return;
      progress((static_cast<double>(column) + done) / static_cast<double>(settings.rails + 1));
    };
    std::vector<offline::Sample> samples;
    for (std::size_t number = 0; number < mixes.size(); ++number) {
      offline::collect_samples(mixes[number], column, number, samples);
    }
    const auto target = column == 0 ? offline::Target::time : offline::Target::power;
    validations.push_back(offline::validate_target(*method, target, samples, settings, report));
    if (validations.front().rows == 0) {
      return fail(
          COTENANT_INVALID,
          "{0} folds need the times of at least {0} mixes; measure more, or use fewer folds",
          settings.folds);
    }
    report(1);
  }
  return validations;
}

}  // namespace ct
