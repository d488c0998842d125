#include "learn/registry/registry.hpp"

#include <array>

#include "core/text.hpp"
#include "learn/automatic/auto_model.hpp"
#include "learn/offline/offline.hpp"
#include "learn/online/online.hpp"

namespace ct {

std::span<const ModelKind> model_kinds() {
  static constexpr std::array kKinds{
      ModelKind{"auto", true, make_auto_model},
      ModelKind{"hoeffding-tree", true, make_hoeffding_tree},
      ModelKind{"adaptive-forest", true, make_adaptive_forest},
      ModelKind{"svr", false, make_svr},
      ModelKind{"tree", false, make_tree},
      ModelKind{"tree-ensemble", false, make_tree_ensemble},
  };
  return kKinds;
}

Result<ModelKind> find_model_kind(std::string_view name) {
  std::vector<std::string> names;
  for (const ModelKind& kind : model_kinds()) {
    if (kind.name == to_lower(name)) return kind;
    names.emplace_back(kind.name);
  }
  return fail(COTENANT_NOT_FOUND, "there is no model '{}'; choose from {}", printable(name),
              join(names, ", "));
}

Result<ModelKind> find_online_model_kind(std::string_view name) {
  std::vector<std::string> names;
  for (const ModelKind& kind : model_kinds()) {
    if (!kind.online) continue;
    if (kind.name == to_lower(name)) return kind;
    names.emplace_back(kind.name);
  }
  return fail(COTENANT_INVALID, "'{}' is no model that can learn while jobs run; choose from {}",
              printable(name), join(names, ", "));
}

}  // namespace ct
