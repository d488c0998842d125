#include <algorithm>

#include "artico3/code.hpp"
#include "artico3/project/kernels.hpp"
#include "core/kernel_image.hpp"

namespace ct::artico3 {
namespace {

// NAME.cpp, or else the source that declares a kernel.
Result<Path> find_top_file(const Path& folder, const std::vector<Path>& sources,
                           const std::string& name) {
  if (Path usual = entry_of(folder, name + ".cpp"); std::ranges::count(sources, usual) > 0)
    return usual;
  for (const Path& source : sources) {
    const auto text = os::read_file(source, kMaxImageBytes);
    if (text && text->find("A3_KERNEL") != std::string::npos) return source;
  }
  return fail(COTENANT_NOT_FOUND, "there is no {}.cpp in {}; put its source there", name,
              folder.string());
}

Result<Words> hls_flags(const Project& project, const KernelConfig& kernel, Workshop& workshop,
                        bool is_cpp) {
  CT_ASSIGN(const Words lenient, workshop.lenient_flags(is_cpp));
  // Registers and block RAM start as zeros. Unique symbols would be shared between instances.
  CT_ASSIGN(const Words known, workshop.accepted({"-ftrivial-auto-var-init=zero", "-fno-gnu-unique",
                                                  "-fstack-clash-protection"},
                                                 is_cpp));
  return lenient + known +
         Words{"-fPIC",
               "-fvisibility=hidden",
               "-fsigned-char",  // as for the synthesiser, whatever the board's processor has
               "-DNDEBUG",       // to which an assertion is only a hint
               fmt::format("-DCOTENANT_A3_SHAPE=\"{} {} {}\"", kernel.bytes, kernel.banks,
                           kernel.registers),
               "-include",
               workshop.path("kernel/artico3.h"),
               "-I",
               workshop.path("kernel"),
               "-idirafter",
               project.folder_of(kernel),
               "-idirafter",
               workshop.path("stand-ins"),
               "-idirafter",
               project.application_folder()};
}

}  // namespace

Result<std::string> build_for_cpu(const Project& project, const KernelConfig& kernel,
                                  Workshop& workshop) {
  const Path folder = project.folder_of(kernel);
  const std::vector<Path> sources = files_under(folder, {".c", ".cc", ".cpp", ".cxx"});
  CT_ASSIGN(const Path top, find_top_file(folder, sources, kernel.name));
  CT_ASSIGN(const Words cpp_flags, hls_flags(project, kernel, workshop, true));
  CT_ASSIGN(const Words c_flags, hls_flags(project, kernel, workshop, false));

  const Unit entry{workshop.path("entry.cpp"), true, cpp_flags + Words{"-include", top}, folder};
  const Unit slot{.source = workshop.path("slot.c"),
                  .flags = {"-std=c11", "-O1", "-fPIC", "-fvisibility=hidden", "-I",
                            workshop.path(""), "-DCOTENANT_A3_NAME=" + kernel.name}};
  Link link{.units = {entry, slot},
            .flags = {"-shared", "-s", "-Wl,-z,defs,--as-needed", "-lm"},
            .output = workshop.path("kernel.so")};
  for (const Path& source : sources) {
    if (source == top) continue;
    // Whether its header says extern "C" or not.
    if (!Unit::looks_like_cpp(source)) link.spares.push_back({source, false, c_flags, folder});
    link.spares.push_back({source, true, cpp_flags, folder});
  }
  if (const Result<void> linked = workshop.link(link); !linked) {
    const bool lacks_kernel =
        linked.error().message.find("cotenant_a3_body") != std::string::npos &&
        linked.error().message.find("declared") != std::string::npos;
    return fail(linked.error().status, "{} does not build{}:\n{}", top.string(),
                lacks_kernel ? "; see whether it has an A3_KERNEL(...)" : "",
                linked.error().message);
  }
  CT_ASSIGN(std::string image, os::read_file(link.output, kMaxImageBytes));
  CT_ASSIGN(Code code, parse_code(kernel.name, std::move(image)));
  return std::move(code.image);
}

}  // namespace ct::artico3
