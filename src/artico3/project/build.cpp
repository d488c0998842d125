#include "artico3/project/build.hpp"

#include <algorithm>
#include <cctype>

#include "artico3/code.hpp"
#include "artico3/project/application.hpp"
#include "artico3/project/cache.hpp"
#include "artico3/project/kernels.hpp"
#include "core/kernel_image.hpp"
#include "core/text.hpp"

namespace ct::artico3 {
namespace {

std::string program_name(const Project& project) {
  std::string name = to_lower(project.config.name.substr(0, kMaxNameLength));
  std::ranges::replace_if(
      name, [](unsigned char c) { return c < 0x80 && std::isalnum(c) == 0 && c != '-'; }, '_');
  return name.empty() ? "application" : name;
}

Result<std::string> build_kernel(const Project& project, const KernelConfig& kernel, Target target,
                                 Workshop& workshop) {
  if (target == Target::cpu) return build_for_cpu(project, kernel, workshop);
  if (target == Target::board) return build_for_board(project, kernel);
  return build_for_simulation(project, kernel, workshop);
}

}  // namespace

Target target_of(const Project& project, const KernelConfig& kernel, bool has_board) {
  if (has_board && has_bitstreams(project, kernel)) return Target::board;
  return kernel.source == HwSource::hls ? Target::cpu : Target::simulation;
}

Result<Path> build_project(const Project& project, bool has_board, const Path& folder) {
  CT_ASSIGN(Workshop workshop, Workshop::create());
  CT_TRY(os::make_folders(folder / kKernelsFolder, 0777));
  Path program = folder / program_name(project);
  CT_TRY(build_application(project, workshop, program));
  for (const KernelConfig& kernel : project.config.kernels) {
    const auto image =
        build_kernel(project, kernel, target_of(project, kernel, has_board), workshop);
    if (!image)
      return fail(image.error().status, "kernel '{}': {}", kernel.name, image.error().message);
    CT_TRY(os::write_file(folder / kKernelsFolder / kernel.name, {*image}));
  }
  trim_cache();
  return program;
}

}  // namespace ct::artico3
