#include "fpga/verilog/toolchain.hpp"

#include <algorithm>
#include <filesystem>

#include "core/kernel_image.hpp"
#include "core/text.hpp"

namespace ct::fpga {
namespace {

constexpr std::size_t kMaxCompilerText = 4000;

// The words of an environment variable. A path to the program still holds in another folder.
std::vector<std::string> command_from(const char* variable, const char* otherwise) {
  const std::string chosen = os::environment(variable);
  std::vector<std::string> words;
  for (std::string_view rest = trim(chosen); !rest.empty(); rest = trim(rest))
    words.emplace_back(take_until(rest, ' '));
  if (words.empty()) words.emplace_back(otherwise);
  std::error_code ignored;
  if (words[0].find('/') != std::string::npos)
    words[0] = std::filesystem::absolute(words[0], ignored);
  return words;
}

Result<os::Output> run_tool(const char* variable, const char* program, const char* package,
                            const std::vector<std::string>& arguments, const std::string& folder) {
  os::SpawnOptions options{.argv = command_from(variable, program), .folder = folder};
  options.argv.insert(options.argv.end(), arguments.begin(), arguments.end());
  auto output = os::run(std::move(options));
  if (output) return output;
  return fail(COTENANT_NOT_FOUND, "{}; a Verilog kernel needs it: install {}, or name it in ${}",
              output.error().message, package, variable);
}

// Empty if the user has none.
std::string cache_folder() {
  if (const auto cache = os::environment("XDG_CACHE_HOME"); cache.starts_with('/'))
    return cache + "/cotenant";
  const std::string home = os::environment("HOME");
  return home.starts_with('/') ? home + "/.cache/cotenant" : "";
}

std::string digest_of(std::string_view bytes) {
  return fmt::format("{:016x}", std::hash<std::string_view>{}(bytes));
}

// A cached object follows its digest, so that a damaged one is only compiled again.
std::optional<std::string> read_cached(const std::string& path) {
  const Result<std::string> file = os::read_file(path, kMaxImageBytes);
  if (!file) return std::nullopt;
  std::string_view object = *file;
  const std::string_view digest = take_until(object, '\n');
  if (digest != digest_of(object)) return std::nullopt;
  return std::string(object);
}

}  // namespace

Result<Toolchain> Toolchain::create() {
  CT_ASSIGN(os::TempFolder folder, os::TempFolder::create());
  Toolchain tools(std::move(folder));
  CT_ASSIGN(const os::Output version, tools.verilate({"--version"}));
  std::string_view number = version.text;
  number.remove_prefix(std::min(number.find("Verilator "), number.size()));
  take_until(number, ' ');
  if (parse_unsigned(take_until(number, '.')).value_or(0) < 5) {
    return fail(COTENANT_VERSION, "a Verilog kernel needs Verilator 5 or later, and this is '{}'",
                printable(trim(version.text)));
  }
  CT_ASSIGN(const os::Output root, tools.verilate({"--getenv", "VERILATOR_ROOT"}));
  // Perl's warnings about the locale may come first.
  const std::string_view lines = trim(root.text);
  tools.headers_ = std::string(lines.substr(lines.rfind('\n') + 1)) + "/include";
  for (const char* name : {"runtime.h", "harness.cpp", "slot_abi.h", "exports.map"})
    CT_TRY(os::write_file(tools.path(name), {slot_source(name)}));
  return tools;
}

Result<os::Output> Toolchain::verilate(const std::vector<std::string>& arguments) const {
  return run_tool("VERILATOR", "verilator", "verilator", arguments, folder_.path());
}

Result<std::string> Toolchain::compiler(const std::vector<std::string>& arguments) const {
  CT_ASSIGN(os::Output output, run_tool("CXX", "c++", "g++", arguments, folder_.path()));
  if (output.status == 0) return std::move(output.text);
  return fail(COTENANT_INVALID, "the C++ compiler {} on what Verilator wrote:\n{}",
              os::describe_exit(output.status), trim(output.text).substr(0, kMaxCompilerText));
}

Result<void> Toolchain::compile(const std::string& stem, const std::string& source,
                                const std::vector<std::string>& flags) const {
  CT_TRY(os::write_file(path(stem + ".cpp"), {"#include \"runtime.h\"\n", source}));
  std::vector<std::string> arguments{"-std=gnu++17",
                                     "-w",
                                     "-fPIC",
                                     "-fvisibility=hidden",
                                     "-ffunction-sections",
                                     "-fdata-sections",
                                     "-I" + headers_,
                                     "-I" + headers_ + "/vltstd",
                                     "-c",
                                     stem + ".cpp",
                                     "-o",
                                     stem + ".o"};
  arguments.insert(arguments.end(), flags.begin(), flags.end());
  CT_TRY(compiler(arguments));
  return {};
}

Result<std::string> Toolchain::cached_object(const std::string& stem, const std::string& source,
                                             const std::string& versions) const {
  const std::string name = stem + ".o";
  const std::string folder = cache_folder();
  const std::string cached = fmt::format("{}/{}-{}", folder, stem, digest_of(versions + source));
  if (const auto object = folder.empty() ? std::nullopt : read_cached(cached)) {
    CT_TRY(os::write_file(path(name), {*object}));
    return name;
  }
  CT_TRY(compile(stem, source, {"-O1"}));
  CT_ASSIGN(const std::string object, os::read_file(path(name), kMaxImageBytes));
  // Without a cache, builds are only slower.
  if (!folder.empty() && os::make_folders(folder))
    std::ignore = os::write_file(cached, {digest_of(object), "\n", object});
  return name;
}

Result<std::vector<std::string>> Toolchain::runtime_objects(bool traces) const {
  CT_ASSIGN(const os::Output verilator, verilate({"--version"}));
  CT_ASSIGN(const std::string version, compiler({"--version"}));
  CT_ASSIGN(const std::string machine, compiler({"-dumpmachine"}));
  const std::string versions =
      fmt::format("{}{}{}{}", verilator.text, version, machine, slot_source("runtime.h"));
  std::vector<std::string> objects;
  CT_ASSIGN(objects.emplace_back(), cached_object("verilated",
                                                  "#include <verilated.cpp>\n"
                                                  "#include <verilated_dpi.cpp>\n"
                                                  "#include <verilated_threads.cpp>\n",
                                                  versions));
  if (traces) {
    CT_ASSIGN(objects.emplace_back(),
              cached_object("verilated_vcd", "#include <verilated_vcd_c.cpp>\n", versions));
  }
  return objects;
}

Result<std::string> Toolchain::compile_model(bool traces) const {
  CT_ASSIGN(const std::vector<std::string> runtime, runtime_objects(traces));
  // As one source, since Verilator's headers take longer to compile than most models.
  std::vector<std::string> lines;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(path("model"), ignored)) {
    if (entry.path().extension() == ".cpp")
      lines.push_back(fmt::format("#include \"{}\"\n", entry.path().filename().string()));
  }
  std::ranges::sort(lines);
  CT_TRY(compile("slot", join(lines, "") + "#include \"harness.cpp\"\n",
                 {"-O2", "-Imodel", traces ? "-DVM_TRACE=1" : "-DVM_TRACE=0"}));
  std::vector<std::string> arguments{
      "-shared", "-pthread",
      "-s",      "-Wl,--gc-sections,-z,defs,--version-script=exports.map,--wrap=fopen",
      "-o",      "slot.so",
      "slot.o"};
  arguments.insert(arguments.end(), runtime.begin(), runtime.end());
  CT_TRY(compiler(arguments));
  return os::read_file(path("slot.so"), kMaxImageBytes);
}

}  // namespace ct::fpga
