#include "artico3/project/application.hpp"

#include <algorithm>
#include <set>

#include "core/kernel_image.hpp"
#include "core/text.hpp"

namespace ct {
std::string_view artico3_library();  // embedded by the build
}

namespace ct::artico3 {
namespace {

// These belong to the board's toolchain, make today's warnings fatal, or write beside the sources.
bool is_unwanted(std::string_view flag) {
  constexpr std::string_view kPrefixes[] = {"--sysroot",   "-Werror", "-pedantic-errors",
                                            "-save-temps", "-specs",  "--specs"};
  return flag == "-static" || flag == "-m32" ||
         std::ranges::any_of(kPrefixes, [&](auto prefix) { return flag.starts_with(prefix); });
}

// Without the flags for the board's processor, unless this is one.
Result<Words> for_this_machine(const Words& flags, Workshop& workshop) {
  Words kept;
  for (std::size_t i = 0; i < flags.size(); ++i) {
    const std::string& flag = flags[i];
    if (flag == "--sysroot") ++i;
    if (is_unwanted(flag)) continue;
    CT_ASSIGN(const Words known,
              flag.starts_with("-m") ? workshop.accepted({flag}, false) : Words{flag});
    kept = std::move(kept) + known;
  }
  return kept;
}

std::string c_string(std::string_view text) {
  std::string literal = "\"";
  for (const unsigned char byte : text) literal += fmt::format("\\{:03o}", byte);
  return literal + "\"";
}

Unit data_files_unit(const Project& project, const Workshop& workshop) {
  const Path sources = project.application_folder();
  Words folders;
  for (const Path& folder :
       {project.folder, sources, project.folder / "data", sources / "data", sources.parent_path()})
    folders.push_back(c_string(folder.string()));
  return {.source = workshop.path("data_files.c"),
          .flags = {"-O1", "-fno-delete-null-pointer-checks", "-U_FORTIFY_SOURCE",
                    "-DCOTENANT_A3_FOLDERS=" + join(folders, ",")}};
}

// Headers may lie in subfolders, or be shared with a kernel. None may hide a system's header.
Words header_folders(const Project& project) {
  Words flags;
  std::set<Path> seen;
  for (const Path& root :
       {project.application_folder(), project.application_folder().parent_path()}) {
    for (const Path& header : files_under(root, {".h", ".hpp"})) {
      if (seen.insert(header.parent_path()).second)
        flags = std::move(flags) + Words{"-idirafter", header.parent_path()};
    }
  }
  return flags + Words{"-idirafter", project.application_folder()};
}

// At the start of a line, and with no `int main` that a macro might choose instead.
bool main_is_void(const std::vector<Unit>& units) {
  bool is_void = false;
  for (const Unit& unit : units) {
    const std::string text = os::read_file(unit.source, kMaxImageBytes).value_or("");
    for (std::string_view rest = text; !rest.empty();) {
      std::string_view line = take_until(rest, '\n');
      const std::string_view heading = trim(take_until(line, '('));
      if (heading == "int main") return false;
      is_void = is_void || heading == "void main";
    }
  }
  return is_void;
}

}  // namespace

Result<void> build_application(const Project& project, Workshop& workshop, const Path& program) {
  const Path folder = project.application_folder();
  const std::vector<Path> sources = files_under(folder, {".c", ".cc", ".cpp", ".cxx"});
  if (sources.empty()) {
    return fail(COTENANT_NOT_FOUND, "there is no C or C++ source in {}; put the application there",
                folder.string());
  }
  CT_TRY(os::write_file(program.parent_path() / "libartico3.so", {artico3_library()}));
  CT_ASSIGN(const Words own_flags, for_this_machine(project.config.compile_flags, workshop));
  CT_ASSIGN(const Words own_link_flags, for_this_machine(project.config.link_flags, workshop));
  // Hidden, so that an application's own `shutdown` or `connect` is not what our library calls.
  const Words common =
      Words{"-pthread", "-fvisibility=hidden", "-I" + workshop.path("application").string()} +
      header_folders(project) + own_flags;

  // At low addresses, a pointer survives the 32-bit `int` that an ARM program may keep it in.
  Link link{.flags = Words{"-no-pie", "-L" + program.parent_path().string(), "-Wl,-rpath,$ORIGIN"} +
                     own_flags + own_link_flags +
                     Words{"-lartico3", "-lm", "-pthread", "-lrt", "-ldl"},
            .folder = folder,
            .output = program};
#ifdef COTENANT_SANITIZERS
  link.flags.emplace_back("-fsanitize=" COTENANT_SANITIZERS);
#endif
  for (const Path& source : sources) {
    const bool is_cpp = Unit::looks_like_cpp(source);
    CT_ASSIGN(Words flags, workshop.lenient_flags(is_cpp));
    if (is_cpp) flags.emplace_back("-std=gnu++17");
    (source.parent_path() == folder ? link.units : link.spares)
        .push_back({source, is_cpp, flags + common, folder});
  }
  if (main_is_void(link.units)) {
    link.units.push_back({.source = workshop.path("void_main.c")});
    link.flags.emplace_back("-Wl,--wrap=main");
  }
  link.units.push_back(data_files_unit(project, workshop));
  const Result<void> linked = workshop.link(link);
  if (linked) return {};
  return fail(linked.error().status, "the application does not build:\n{}", linked.error().message);
}

}  // namespace ct::artico3
