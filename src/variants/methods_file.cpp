#include "variants/methods_file.hpp"

#include <array>

#include "core/text.hpp"
#include "formats/section.hpp"

namespace ct::variants {
namespace {

using formats::Section;
using formats::YamlNode;

// Hindsight takes a step for each of them and each job.
constexpr std::size_t kMaxMethods = 256;

Result<Section> open_part(const YamlNode& node, std::size_t part) {
  static const std::array<formats::Layout, 2> layouts{
      {{"at the top, not indented", {"version", "kernels"}},
       {"under a method's name", {"load_ms", "group_ms"}}}};
  return Section::open(&node, layouts[part], layouts);
}

Result<Method> read_method(const YamlNode& node) {
  CT_ASSIGN(const Section section, open_part(node, 1));
  Method method{to_lower(node.key)};
  CT_TRY(section.read("load_ms", {0, 1e7}, method.load_ms));
  CT_TRY(section.read("group_ms", {1e-6, 1e7}, method.group_ms));
  if (method.group_ms != 0) return method;
  return fail(COTENANT_INVALID, "{}: the method '{}' needs group_ms, its time for one group",
              node.where, printable(node.key, 60));
}

bool lists_any(const YamlNode* node) {
  return node != nullptr && node->kind == YamlNode::Kind::map && !node->children.empty();
}

}  // namespace

Result<std::vector<SimulatedKernel>> parse_methods(std::string_view bytes) {
  CT_ASSIGN(const YamlNode root, formats::parse_yaml(bytes));
  CT_ASSIGN(const Section file, open_part(root, 0));
  double version = 1;
  CT_TRY(file.read("version", {1, 1e9, true}, version));
  if (version != 1)
    return fail(COTENANT_VERSION, "it is of version {}, and this release reads version 1", version);
  const YamlNode* listed = file.find("kernels");
  if (!lists_any(listed))
    return fail(COTENANT_INVALID, "it needs `kernels`, with a name under it for each");
  std::vector<SimulatedKernel> kernels;
  std::size_t methods = 0;
  for (const YamlNode& node : listed->children) {
    if (!lists_any(&node))
      return refuse(node, "name its methods, as in whole: {load_ms: 2500, group_ms: 0.02}");
    methods += node.children.size();
    if (methods > kMaxMethods)
      return fail(COTENANT_LIMIT, "{}: a file has at most {} methods in all", node.where,
                  kMaxMethods);
    SimulatedKernel& kernel = kernels.emplace_back(SimulatedKernel{to_lower(node.key)});
    for (const YamlNode& method : node.children) {
      CT_ASSIGN(kernel.methods.emplace_back(), read_method(method));
    }
  }
  return kernels;
}

}  // namespace ct::variants
