// design_tool: makes FPGA images during the build, before there is a `cotenant` to do it.
#include "fpga/verilog/declared.hpp"
#include "fpga/verilog/toolchain.hpp"

namespace ct::fpga {
namespace {

Result<void> run_design_tool(const std::vector<std::string>& words) {
  if (words.size() == 1 && words[0] == "--runtime") {
    CT_ASSIGN(const Toolchain tools, Toolchain::create());
    CT_TRY(tools.runtime_objects(false));
    return {};
  }
  if (words.size() < 3 ||
      (words[0] != "--image" && words[0] != "--traced-image" && words[0] != "--sources")) {
    return fail(COTENANT_INVALID,
                "usage: design_tool --image|--traced-image|--sources OUTPUT FILE [FOLDER...]\n"
                "       design_tool --runtime");
  }
  CT_ASSIGN(std::vector<DeclaredKernel> kernels, read_declared({words[2]}));
  DeclaredKernel& declared = kernels.front();
  declared.kernel.include_folders.assign(words.begin() + 3, words.end());
  declared.kernel.traces = words[0] == "--traced-image";
  if (words[0] == "--sources") {
    CT_TRY(write_wrapper(declared.kernel, declared.design, words[1]));
    return {};
  }
  CT_ASSIGN(const Design design, build_simulation(declared.kernel, declared.design));
  return os::write_file(words[1], {to_image(design)});
}

}  // namespace
}  // namespace ct::fpga

int main(int argc, char** argv) {
  const auto done = ct::fpga::run_design_tool({argv + 1, argv + argc});
  if (!done) fmt::print(stderr, "design_tool: {}\n", done.error().message);
  return done ? 0 : 1;
}
