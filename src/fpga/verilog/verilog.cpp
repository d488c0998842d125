#include "fpga/verilog/verilog.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "core/text.hpp"
#include "fpga/verilog/declared.hpp"
#include "fpga/verilog/memory_files.hpp"
#include "fpga/verilog/toolchain.hpp"
#include "fpga/verilog/wrapper.hpp"

namespace ct::fpga {
namespace {

constexpr std::size_t kMaxNetlistBytes = std::size_t{512} << 20U;
constexpr int kMaxDiagnosticLines = 60;
constexpr const char* kTopFile = "cotenant_slot.sv";
constexpr const char* kWrapperParts[] = {"cotenant_bank.sv", "cotenant_control.sv",
                                         "cotenant_register.sv", "cotenant_stream_stage.sv"};

// Users' lint is their own business, and delays mean nothing to a synthesiser either.
constexpr const char* kCommonArguments[] = {
    "-Wno-fatal",           "-Wno-lint", "-Wno-style", "-Wno-BLKANDNBLK", "--no-timing",
    "--timescale-override", "1ns/1ns"};

Result<std::vector<std::string>> write_wrapper_files(const std::string& top,
                                                     const std::string& folder) {
  std::vector<std::string> paths{(std::filesystem::path(folder) / kTopFile).string()};
  CT_TRY(os::write_file(paths.back(), {top}));
  for (const char* name : kWrapperParts) {
    paths.push_back((std::filesystem::path(folder) / name).string());
    CT_TRY(os::write_file(paths.back(), {slot_source(name)}));
  }
  return paths;
}

// A kernel's sources beside the tools, under plain names: Verilator expands `$` in a path, and
// reads only UTF-8.
class Workshop {
 public:
  Workshop(const Toolchain& tools, const VerilogKernel& kernel) : tools_(tools), kernel_(kernel) {}

  // Returns the wrapper's top module.
  Result<std::string> wrap(const Design& design) {
    CT_TRY(check_design(design));
    if (!is_identifier(kernel_.top))
      return fail(COTENANT_INVALID, "'{}' is no module's name", printable(kernel_.top));
    for (const std::string& folder : kernel_.include_folders) CT_TRY(add_folder(folder));
    for (const std::string& file : kernel_.files) CT_TRY(add_file(file));
    CT_ASSIGN(netlist_, elaborate());
    const auto ports = match_ports(ports_in(netlist_), design);
    if (!ports)
      return fail(ports.error().status, "module {}: {}", kernel_.top, ports.error().message);
    return wrapper_top(kernel_, design, *ports);
  }

  // After wrap().
  Result<std::string> memory_files() const {
    std::vector<std::string> folders = kernel_.include_folders;
    for (const std::filesystem::path file : kernel_.files) folders.push_back(file.parent_path());
    folders.emplace_back(".");
    return embed_memory_files(netlist_, folders);
  }

  // `arguments` come before the kernel's files.
  Result<void> verilate(std::vector<std::string> arguments) const {
    arguments.insert(arguments.end(), std::begin(kCommonArguments), std::end(kCommonArguments));
    arguments.insert(arguments.end(), sources_.begin(), sources_.end());
    CT_ASSIGN(const os::Output output, tools_.verilate(arguments));
    if (output.status == 0) return {};
    return fail(COTENANT_INVALID, "Verilator refuses module {}:\n{}", kernel_.top,
                diagnostics(output));
  }

 private:
  Result<void> add_folder(const std::string& folder) {
    const std::string original = folder.empty() || folder.ends_with('/') ? folder : folder + "/";
    if (std::ranges::count(originals_, original, &Original::second) > 0) return {};
    const std::string link = fmt::format("folder{}.d", originals_.size());
    std::error_code error;
    const auto target = std::filesystem::absolute(original + ".", error);
    if (!error) std::filesystem::create_directory_symlink(target, tools_.path(link), error);
    if (error) return fail(COTENANT_INVALID, "cannot use {}: {}", folder, error.message());
    sources_.insert(sources_.end(), {"-y", link});
    originals_.emplace_back(link + "/", original);
    return {};
  }

  Result<void> add_file(const std::string& file) {
    CT_ASSIGN(const std::string text, read_verilog(file));
    const std::filesystem::path path = file;
    CT_TRY(add_folder(path.parent_path()));
    std::string name = path.stem();
    std::ranges::replace_if(
        name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
    const std::string folder = fmt::format("file{}.d", originals_.size());
    const std::string copy =
        fmt::format("{}/{}.{}", folder, name, to_lower(file).ends_with(".v") ? "v" : "sv");
    CT_TRY(os::make_folders(tools_.path(folder)));
    CT_TRY(os::write_file(tools_.path(copy), {text, "\n"}));
    sources_.push_back(copy);
    originals_.emplace_back(copy, file);
    return {};
  }

  // A .v file may hold SystemVerilog, or Verilog that uses its keywords as names.
  Result<std::string> elaborate() {
    const std::vector<std::string> arguments{"--xml-only", "--xml-output", "netlist.xml",
                                             "--top-module", kernel_.top};
    if (const Result<void> first = verilate(arguments); !first) {
      sources_.insert(sources_.begin(), "+1364-2005ext+v");
      if (!verilate(arguments)) return fail(first.error());
    }
    return os::read_file(tools_.path("netlist.xml"), kMaxNetlistBytes);
  }

  // Its errors without its warnings, and with the paths that the user gave.
  std::string diagnostics(const os::Output& output) const {
    std::vector<std::string> lines;
    bool in_warning = false;
    for (std::string_view rest = output.text; !rest.empty();) {
      std::string line(take_until(rest, '\n'));
      if (line.starts_with('%')) in_warning = line.starts_with("%Warning");
      if (in_warning || line.starts_with("%Error: Exiting due to")) continue;
      for (const auto& [copy, original] : originals_) {
        if (const std::size_t at = line.find(copy); at != std::string::npos)
          line.replace(at, copy.size(), original);
      }
      std::ranges::replace(line, '\t', ' ');
      lines.push_back(printable(line, 400));
      if (lines.size() == kMaxDiagnosticLines) break;
    }
    return lines.empty() ? "it " + os::describe_exit(output.status) : join(lines, "\n");
  }

  using Original = std::pair<std::string, std::string>;  // our path, and the user's

  const Toolchain& tools_;
  const VerilogKernel& kernel_;
  std::vector<std::string> sources_;  // as Verilator's arguments
  std::vector<Original> originals_;
  std::string netlist_;  // as XML
};

}  // namespace

Result<Design> build_simulation(const VerilogKernel& kernel, Design design) {
  CT_ASSIGN(const Toolchain tools, Toolchain::create());
  Workshop workshop(tools, kernel);
  CT_ASSIGN(const std::string top, workshop.wrap(design));
  CT_TRY(write_wrapper_files(top, tools.path("")));
  std::vector<std::string> arguments{"--cc",     "-O3",          "--Mdir",
                                     "model",    "--top-module", "cotenant_slot",
                                     "--prefix", "Vslot",        "-DCOTENANT_SIMULATION",
                                     kTopFile};
  arguments.insert(arguments.end(), std::begin(kWrapperParts), std::end(kWrapperParts));
  if (kernel.traces) arguments.emplace_back("--trace");
  CT_TRY(workshop.verilate(std::move(arguments)));
  CT_ASSIGN(const std::string memory_files, workshop.memory_files());
  CT_TRY(os::write_file(tools.path("model/memory_files.cpp"), {memory_files}));
  CT_ASSIGN(design.simulation, tools.compile_model(kernel.traces));
  design.has_hold = true;
  return design;
}

Result<std::vector<std::string>> write_wrapper(const VerilogKernel& kernel, const Design& design,
                                               const std::string& folder) {
  CT_ASSIGN(const Toolchain tools, Toolchain::create());
  CT_ASSIGN(const std::string top, Workshop(tools, kernel).wrap(design));
  CT_TRY(os::make_folders(folder, 0777));
  return write_wrapper_files(top, folder);
}

}  // namespace ct::fpga
