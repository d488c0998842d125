#include "fpga/verilog/builtin.hpp"

#include "core/text.hpp"

namespace ct {
std::vector<std::string_view> builtin_design_images();  // embedded by the build
}

namespace ct::fpga {
namespace {

std::string name_in(std::string_view image) {
  return find_declarations(image).value().front().name;
}

}  // namespace

std::vector<std::string> builtin_design_names() {
  std::vector<std::string> names;
  for (const std::string_view image : builtin_design_images()) names.push_back(name_in(image));
  return names;
}

Result<Design> builtin_design(std::string_view name) {
  const std::vector<std::string_view> images = builtin_design_images();
  for (const std::string_view image : images) {
    if (name_in(image) == name) return parse_image(image);
  }
  return fail(COTENANT_NOT_FOUND, "there is no built-in FPGA design '{}'; {}", printable(name),
              images.empty() ? "this program was built without Verilator"
                             : "choose from " + join(builtin_design_names(), ", "));
}

}  // namespace ct::fpga
