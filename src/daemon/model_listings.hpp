// The models as JSON. These run on the trainer's thread.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "daemon/model_view.hpp"

namespace ct::daemon {

struct ChosenModel {
  ModelView view;
  std::vector<std::string> devices;  // all that share it
};

struct LearningSetup {
  std::string model;
  bool paused = false;
};

struct ModelChange {
  std::vector<std::string> devices;
  std::size_t works = 0;
  std::size_t rows_changed = 0;
  std::size_t rows_left = 0;
};

// Each work on each device, with its worst neighbours. With a `kernel`, only the works of that.
Result<std::string> list_works(std::span<const ChosenModel> chosen, std::string_view kernel);

// For each model, the slowdown and the samples of every work beside every other, as matrices.
std::string list_pairs(std::span<const ChosenModel> chosen);

std::string list_learners(std::span<const ChosenModel> chosen, const LearningSetup& setup);

// `request` is a kernel's name, a line break and a mix.
Result<std::string> list_explanations(std::span<const ChosenModel> chosen,
                                      std::string_view request);

std::string list_import(std::span<const ModelChange> changes,
                        const std::vector<std::string>& other_types);
std::string list_reset(std::span<const ModelChange> changes);

// The refusal of a name that no chosen model knows.
Error unknown_to_all(std::span<const ChosenModel> chosen, std::string_view name);

}  // namespace ct::daemon
