#include "sched/mix_book.hpp"

#include <algorithm>

#include "core/rng.hpp"

namespace ct {
namespace {

constexpr std::size_t kEntries = 4096;
constexpr double kMaxSigma = 0.7;
constexpr double kLookUpEffort = 0.3;

// A young model changes with every version, and an old one hardly at all.
constexpr std::uint64_t kVersionsPerLag = 16;
constexpr std::uint64_t kMostLag = 32;

}  // namespace

void MixBook::open(const MixProblem& problem, const Predictor& predictor) {
  problem_ = &problem;
  predictor_ = &predictor;
  effort_ = 0;
  entries_.resize(kEntries);
  // Once a kind is known, what was guessed for it is lost under other keys.
  for (std::size_t k = 0; k < problem.kinds.size(); ++k) {
    terms_[k] = Rng(raw(problem.kinds[k].work) + (problem.kinds[k].known ? 0 : 1)).next();
  }
  bystanders_key_ = 1;
  for (const MixEntry& entry : problem.bystanders) {
    bystanders_key_ += Rng(~raw(entry.work)).next() * entry.slots;
  }
}

bool MixBook::is_recent(std::uint64_t model_version, std::uint64_t latest) {
  return latest - model_version <= std::min(latest / kVersionsPerLag, kMostLag);
}

Candidate MixBook::look_up(const Shares& shares) { return find(shares, false); }

Candidate MixBook::look_up_anew(const Shares& shares) { return find(shares, true); }

Candidate MixBook::find(const Shares& shares, bool anew) {
  const std::size_t kinds = problem_->kinds.size();
  effort_ += kLookUpEffort;
  Candidate candidate{.shares = shares, .key = bystanders_key_};
  for (std::size_t k = 0; k < kinds; ++k) candidate.key += terms_[k] * shares[k];
  Entry& entry = entries_[scramble(candidate.key) % kEntries];
  if (entry.key != candidate.key ||
      !(anew ? entry.model_version == problem_->model_version
             : is_recent(entry.model_version, problem_->model_version))) {
    entry.key = candidate.key;
    ask_model(shares, entry);
  }
  candidate.doubt = entry.doubt;
  candidate.watts = entry.watts;
  candidate.model_version = entry.model_version;
  for (std::size_t k = 0, held = 0; k < kinds; ++k) {
    if (shares[k] == 0) continue;
    candidate.pace[k] = entry.pace[held++];
    candidate.used += shares[k];
  }
  return candidate;
}

void MixBook::ask_model(const Shares& shares, Entry& entry) {
  const std::vector<Kind>& kinds = problem_->kinds;
  mix_ = problem_->bystanders;
  for (std::size_t k = 0; k < kinds.size(); ++k) add_slots(mix_, kinds[k].work, shares[k]);

  double doubts = 0;
  for (std::size_t k = 0, held = 0; k < kinds.size(); ++k) {
    if (shares[k] == 0) continue;
    const Prediction prediction =
        predictor_->predict(kinds[k].work, mix_).value_or(Prediction{kinds[k].group_ms});
    entry.pace[held++] = static_cast<float>(1 / prediction.group_ms);
    doubts += std::min(prediction.log_sigma, kMaxSigma) * shares[k];
    ++effort_;
  }
  entry.doubt = static_cast<float>(doubts / std::max(total(shares), 1U));
  entry.watts = 0;
  if (problem_->heeds_power()) {
    entry.watts = static_cast<float>(predictor_->watts(mix_).value_or(0));
    ++effort_;
  }
  entry.model_version = problem_->model_version;
}

}  // namespace ct
