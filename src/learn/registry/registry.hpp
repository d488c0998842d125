// The models by name.
#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "core/result.hpp"
#include "learn/model.hpp"

namespace ct {

struct ModelKind {
  std::string_view name;
  bool online = true;  // learns row by row, and so can serve a daemon
  std::unique_ptr<Model> (*make)(const ModelShape&) = nullptr;
};

// The default comes first.
std::span<const ModelKind> model_kinds();

Result<ModelKind> find_model_kind(std::string_view name);
Result<ModelKind> find_online_model_kind(std::string_view name);

}  // namespace ct
