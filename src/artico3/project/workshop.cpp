#include "artico3/project/workshop.hpp"

#include <algorithm>

#include "artico3/project/cache.hpp"
#include "core/kernel_image.hpp"
#include "core/text.hpp"

namespace ct {
// Embedded by the build.
std::string_view artico3_header(std::string_view name);
std::string_view artico3_source(std::string_view name);
}  // namespace ct

namespace ct::artico3 {
namespace {

constexpr std::size_t kMaxComplaintBytes = 8000;
constexpr std::size_t kMaxPreprocessedBytes = std::size_t{256} << 20U;

constexpr const char* kApplicationHeaders[] = {"artico3.h", "artico3_data.h", "artico3_dbg.h",
                                               "artico3_hw.h"};
constexpr const char* kEmbeddedSources[] = {"kernel/artico3.h",
                                            "stand-ins/ap_int.h",
                                            "stand-ins/ap_fixed.h",
                                            "stand-ins/hls_math.h",
                                            "stand-ins/hls_stream.h",
                                            "cotenant/kernel.h",
                                            "fpga/artico3_call.h",
                                            "entry.cpp",
                                            "slot.c",
                                            "data_files.c",
                                            "void_main.c"};

Result<void> unpack(const Path& path, std::string_view (*embedded)(std::string_view)) {
  CT_TRY(os::make_folders(path.parent_path()));
  return os::write_file(path, {embedded(path.filename().string())});
}

Words source_arguments(const Unit& unit) {
  return unit.flags + Words{"-x", unit.is_cpp ? "c++" : "c", unit.source};
}

}  // namespace

Result<Workshop> Workshop::create() {
  CT_ASSIGN(os::TempFolder folder, os::TempFolder::create());
  Workshop workshop(std::move(folder));
  for (const char* name : kApplicationHeaders)
    CT_TRY(unpack(workshop.path("application") / name, artico3_header));
  for (const char* name : kEmbeddedSources) CT_TRY(unpack(workshop.path(name), artico3_source));
  return workshop;
}

Result<const Workshop::Compiler*> Workshop::compiler(bool is_cpp) {
  Compiler& chosen = compilers_[is_cpp ? 1 : 0];
  if (!chosen.identity.empty()) return &chosen;
  const char* const variable = is_cpp ? "CXX" : "CC";
  const std::string named = os::environment(variable);
  chosen.command.clear();
  for (std::string_view rest = trim(named); !rest.empty(); rest = trim(rest))
    chosen.command.emplace_back(take_until(rest, ' '));
  if (chosen.command.empty()) chosen.command = {is_cpp ? "c++" : "cc"};
  // It runs in the project's folders.
  if (Path(chosen.command[0]).has_parent_path())
    chosen.command[0] = std::filesystem::absolute(chosen.command[0]);
  const auto version = os::run({.argv = chosen.command + Words{"-v"}});
  if (!version) {
    return fail(COTENANT_NOT_FOUND, "{}; install {}, or name a compiler in ${}",
                version.error().message, is_cpp ? "g++" : "gcc", variable);
  }
  chosen.identity = join(chosen.command, " ") + "\n" + version->text;
  return &chosen;
}

Result<std::string> Workshop::run(bool is_cpp, const Words& arguments, const Path& folder) {
  CT_ASSIGN(const Compiler* chosen, compiler(is_cpp));
  CT_ASSIGN(os::Output output, os::run({.argv = chosen->command + arguments, .folder = folder}));
  if (output.status == 0) return std::move(output.text);
  if (output.text.empty()) output.text = "the compiler " + os::describe_exit(output.status);
  return fail(COTENANT_INVALID, "{}", trim(output.text).substr(0, kMaxComplaintBytes));
}

Result<Words> Workshop::accepted(const Words& flags, bool is_cpp) {
  CT_ASSIGN(const Compiler* chosen, compiler(is_cpp));
  Words known;
  for (const std::string& flag : flags) {
    const Words trial{"-Werror", flag, "-E", "-x", is_cpp ? "c++" : "c", "/dev/null"};
    CT_ASSIGN(const std::string answer, cached(trial + Words{chosen->identity}, [&] {
                return std::string(run(is_cpp, trial, path("")) ? "yes" : "no");
              }));
    if (answer == "yes") known.push_back(flag);
  }
  return known;
}

Result<Words> Workshop::lenient_flags(bool is_cpp) {
  const Words errors_of_later_compilers =
      is_cpp ? Words{"-fpermissive", "-Wno-narrowing", "-Wno-register", "-fno-strict-return"}
             : Words{"-fcommon",
                     "-fpermissive",
                     "-Wno-implicit-function-declaration",
                     "-Wno-implicit-int",
                     "-Wno-int-conversion",
                     "-Wno-return-type",
                     "-Wno-incompatible-function-pointer-types"};
  CT_ASSIGN(
      const Words known,
      accepted(errors_of_later_compilers + Words{"-fno-aggressive-loop-optimizations"}, is_cpp));
  return Words{is_cpp ? "-std=gnu++14" : "-std=gnu17",
               "-O3",
               "-fwrapv",
               "-fno-delete-null-pointer-checks",
               "-fno-strict-aliasing",
               "-ffp-contract=off",
               "-fno-stack-protector",
               "-U_FORTIFY_SOURCE",
               "-ffunction-sections",
               "-fdata-sections"} +
         known;
}

Result<std::string> Workshop::compile_afresh(const Unit& unit, const std::string& object) {
  const Words arguments = source_arguments(unit) + Words{"-c", "-o", object};
  const auto warnings = run(unit.is_cpp, arguments + Words{"-Wno-error"}, unit.folder);
  if (!warnings) {
    // Once more, so that the errors are not lost among warnings.
    CT_TRY(run(unit.is_cpp, arguments + Words{"-w"}, unit.folder));
  }
  // Synthesis forgives a missing `return`, where an optimised C++ function runs off its end.
  if (unit.is_cpp && warnings && warnings->find("-Wreturn-type") != std::string::npos) {
    CT_ASSIGN(const Words no_trap, accepted({"-fno-unreachable-traps"}, true));
    CT_TRY(run(true, arguments + no_trap + Words{"-O0", "-w"}, unit.folder));
  }
  return os::read_file(object, kMaxImageBytes);
}

// Returns the object's path. The preprocessor's output stands for the source and all its headers.
Result<std::string> Workshop::compile(const Unit& unit) {
  CT_ASSIGN(const Compiler* chosen, compiler(unit.is_cpp));
  const std::string object =
      path(fmt::format("{}-{}.o", ++objects_, unit.source.stem().string().substr(0, 100)));
  const std::string expanded = path("preprocessed");
  CT_TRY(run(unit.is_cpp, source_arguments(unit) + Words{"-w", "-E", "-P", "-o", expanded},
             unit.folder));
  Words inputs{chosen->identity};
  CT_ASSIGN(inputs.emplace_back(), os::read_file(expanded, kMaxPreprocessedBytes));
  for (const std::string& flag : unit.flags) {
    if (flag.find(folder_.path()) == std::string::npos) inputs.push_back(flag);
  }
  CT_ASSIGN(const std::string bytes, cached(inputs, [&] { return compile_afresh(unit, object); }));
  CT_TRY(os::write_file(object, {bytes}));
  return object;
}

Result<void> Workshop::link(const Link& link) {
  Words objects;
  bool has_cpp = false;
  const auto add = [&](const Unit& unit) -> Result<void> {
    CT_ASSIGN(std::string object, compile(unit));
    objects.push_back(std::move(object));
    has_cpp = has_cpp || unit.is_cpp;
    return {};
  };
  const auto try_linking = [&](const Words& more) {
    return run(has_cpp, objects + link.flags + more + Words{"-Wl,--gc-sections", "-o", link.output},
               link.folder);
  };
  for (const Unit& unit : link.units) CT_TRY(add(unit));
  Result<std::string> linked = try_linking({});
  if (linked) return {};
  if (link.spares.empty()) return fail(linked.error());

  std::string complaint;
  for (const Unit& unit : link.spares) {
    if (const auto added = add(unit); !added && complaint.empty())
      complaint = "\nThis may be why:\n" + added.error().message;
  }
  linked = try_linking({"-Wl,--allow-multiple-definition"});
  if (linked) return {};
  return fail(linked.error().status, "{}{}", linked.error().message, complaint);
}

}  // namespace ct::artico3
