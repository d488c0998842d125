#include <fcntl.h>

#include <algorithm>
#include <cctype>

#include "artico3/code.hpp"
#include "artico3/project/cache.hpp"
#include "artico3/project/ghdl_output.hpp"
#include "artico3/project/kernels.hpp"
#include "core/text.hpp"
#include "fpga/artico3_call.h"
#include "fpga/bitstream/bitstream.hpp"
#include "fpga/contract.hpp"
#include "fpga/verilog/verilog.hpp"
#include "os/fd.hpp"

namespace ct::artico3 {
namespace {

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";  // which GHDL refuses

Result<fpga::Design> empty_design(const KernelConfig& kernel) {
  CT_ASSIGN(const Shape shape, shape_of(kernel.bytes, kernel.banks, kernel.registers));
  fpga::Design design{.name = kernel.name,
                      .parameters = COTENANT_A3_PARAMETERS,
                      .convention = fpga::Convention::artico3,
                      .banks = shape.banks,
                      .bank_words = shape.bank_words,
                      .registers = std::vector<fpga::Register>(shape.registers)};
  CT_TRY(fpga::check_design(design));
  return design;
}

// The words that follow `keyword` at the start of a line, where comments seldom have it.
Words names_after(std::string_view keyword, std::string_view text) {
  const auto take_word = [](std::string_view& rest) {
    rest = trim(rest);
    const auto ends = [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; };
    const std::string_view word = rest.substr(0, std::ranges::find_if(rest, ends) - rest.begin());
    rest.remove_prefix(word.size());
    return std::string(word);
  };
  Words names;
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  for (; !text.empty(); take_until(text, '\n')) {
    if (to_lower(take_word(text)) == keyword) names.push_back(take_word(text));
  }
  return names;
}

// The module of the kernel's name in any letter case, or else the only one.
std::string top_of(const std::string& kernel, std::string_view keyword, const Words& texts) {
  Words names;
  for (const std::string& text : texts) names = std::move(names) + names_after(keyword, text);
  for (const std::string& wanted : {kernel, "a3_" + kernel}) {
    const auto found = std::ranges::find(names, wanted, to_lower);
    if (found != names.end()) return *found;
  }
  return names.size() == 1 ? names[0] : kernel;
}

Result<Words> read_all(const std::vector<Path>& files) {
  Words texts;
  for (const Path& file : files) {
    CT_ASSIGN(texts.emplace_back(), os::read_file(file, kMaxImageBytes));
  }
  return texts;
}

// What `ghdl synth` writes in that language.
Result<std::string> synthesise(const char* language, const Words& arguments,
                               const Workshop& workshop) {
  const Path netlist = workshop.path("netlist");
  CT_ASSIGN(const os::Fd out,
            os::own(::open(netlist.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600),
                    "write " + netlist.string()));
  const auto ran = os::run({.argv = Words{"ghdl", "synth", "-fsynopsys", "-frelaxed", "--no-formal",
                                          fmt::format("--out={}", language)} +
                                    arguments,
                            .fds = {{STDOUT_FILENO, out.get()}},
                            .folder = netlist.parent_path()});
  if (!ran) {
    return fail(COTENANT_NOT_FOUND, "{}; a VHDL kernel needs it to be simulated: install ghdl",
                ran.error().message);
  }
  if (ran->status != 0)
    return fail(COTENANT_INVALID, "GHDL cannot turn it into Verilog:\n{}", trim(ran->text));
  return os::read_file(netlist, kMaxImageBytes);
}

// GHDL's arguments. Vivado's templates name its library of primitives, whether or not they use any.
Result<Words> vhdl_sources(const std::vector<Path>& files, const Words& texts,
                           const Workshop& workshop) {
  Words arguments{"--work=unisim", workshop.path("unisim.vhd"), "--work=work"};
  CT_TRY(os::write_file(arguments[1], {"package vcomponents is end;\n"}));
  for (std::size_t i = 0; i < files.size(); ++i) {
    arguments.push_back(files[i]);
    if (!texts[i].starts_with(kByteOrderMark)) continue;
    arguments.back() = workshop.path(fmt::format("{}-{}", i, files[i].filename().string()));
    CT_TRY(os::write_file(arguments.back(),
                          {std::string_view(texts[i]).substr(kByteOrderMark.size())}));
  }
  return arguments;
}

// Writes `verilog`, and returns the name of its top module.
Result<std::string> translate_vhdl(const std::string& kernel, const Words& arguments,
                                   const Path& verilog, const Workshop& workshop) {
  Words in_standard = Words{"--std=93c"} + arguments;
  const Result<std::string> first = synthesise("verilog", in_standard, workshop);
  if (!first) in_standard[0] = "--std=08";
  const Result<std::string> written = first ? first : synthesise("verilog", in_standard, workshop);
  if (!written) return fail(first.error());
  CT_ASSIGN(const std::string netlist, synthesise("raw-vhdl", in_standard, workshop));
  CT_ASSIGN(const std::string mended, mend_ghdl_output(*written, netlist));
  CT_TRY(os::write_file(verilog, {mended}));
  return top_of(kernel, "module", {*written});
}

Result<std::string> simulate(const KernelConfig& kernel, const Path& folder,
                             const Workshop& workshop) {
  const bool is_vhdl = kernel.source == HwSource::vhdl;
  const std::vector<Path> files =
      is_vhdl ? files_under(folder, {".vhd", ".vhdl"}) : files_under(folder, {".v", ".sv"});
  if (files.empty()) {
    return fail(COTENANT_NOT_FOUND, "there is no {} file in {}; put its source there",
                is_vhdl ? ".vhd" : ".v or .sv", folder.string());
  }
  CT_ASSIGN(const Words texts, read_all(files));
  fpga::VerilogKernel sources{.files = Words(files.begin(), files.end()),
                              .include_folders = {folder},
                              .resets_high = kernel.resets_high};
  if (is_vhdl) {
    const Path verilog = workshop.path(kernel.name + ".v");
    const std::string entity = top_of(kernel.name, "entity", texts);
    CT_ASSIGN(const Words arguments, vhdl_sources(files, texts, workshop));
    CT_ASSIGN(sources.top,
              translate_vhdl(to_lower(entity), arguments + Words{"-e", entity}, verilog, workshop));
    sources.files = {verilog};
  } else {
    sources.top = top_of(kernel.name, "module", texts);
  }
  CT_ASSIGN(fpga::Design design, empty_design(kernel));
  CT_ASSIGN(design, fpga::build_simulation(sources, std::move(design)));
  return fpga::to_image(design);
}

std::map<SlotIndex, Path> bitstreams_of(const Project& project, const KernelConfig& kernel) {
  std::map<SlotIndex, Path> found;
  for (SlotIndex slot = 0; slot < fpga::kMaxFabricSlots; ++slot) {
    for (const char* folder : {"pbs", "bin/pbs"}) {
      const Path file =
          project.folder / folder / fmt::format("a3_{}_a3_slot_{}_partial.bin", kernel.name, slot);
      if (std::error_code ignored; std::filesystem::exists(file, ignored))
        found.emplace(slot, file);
    }
  }
  return found;
}

}  // namespace

Result<std::string> build_for_simulation(const Project& project, const KernelConfig& kernel,
                                         const Workshop& workshop) {
  const Path folder = project.folder_of(kernel);
  // The wrapper comes from this program, so another build of it starts afresh.
  std::error_code ignored;
  const auto built = std::filesystem::last_write_time(os::own_program(), ignored);
  Words inputs{fmt::format("{} {} {} {} {} {} {}", os::own_program(),
                           built.time_since_epoch().count(), kernel.name, kernel.bytes,
                           kernel.banks, kernel.registers, kernel.resets_high)};
  const std::vector<Path> files = files_under(folder);
  for (const Path& file : files) inputs.push_back(file.lexically_relative(folder));
  CT_ASSIGN(const Words texts, read_all(files));
  const auto make = [&] { return simulate(kernel, folder, workshop); };
  // What is included or read from elsewhere may have changed unseen.
  const auto reaches_out = [](const std::string& text) {
    return text.find("\"../") != std::string::npos || text.find("\"/") != std::string::npos ||
           text.find("$readmem") != std::string::npos;
  };
  return std::ranges::any_of(texts, reaches_out) ? make() : cached(inputs + texts, make);
}

bool has_bitstreams(const Project& project, const KernelConfig& kernel) {
  return !bitstreams_of(project, kernel).empty();
}

Result<std::string> build_for_board(const Project& project, const KernelConfig& kernel) {
  CT_ASSIGN(fpga::Design design, empty_design(kernel));
  design.part = project.config.part;
  for (const auto& [slot, file] : bitstreams_of(project, kernel)) {
    CT_ASSIGN(const std::string bytes, os::read_file(file, kMaxImageBytes));
    Result<std::string> loadable = fpga::to_loadable(bytes, design.part);
    if (!loadable)
      return fail(loadable.error().status, "{}: {}", file.string(), loadable.error().message);
    design.bitstreams[slot] = std::move(*loadable);
  }
  CT_TRY(fpga::check_design(design));
  return fpga::to_image(design);
}

}  // namespace ct::artico3
