#include "fpga/verilog/declared.hpp"

#include <algorithm>
#include <cctype>
#include <map>

#include "core/text.hpp"
#include "formats/encoding.hpp"
#include "formats/quantity.hpp"
#include "os/file.hpp"

namespace ct::fpga {
namespace {

constexpr std::size_t kMaxSourceBytes = std::size_t{16} << 20U;
constexpr std::string_view kKeys[] = {"kernel", "stream", "registers", "reset", "bank", "module"};

struct Setting {
  std::size_t line = 0;
  std::string value;
};
using Settings = std::map<std::string, Setting, std::less<>>;

struct CommentLine {
  std::size_t line = 0;
  std::string_view text;  // without the slashes and stars around it
};

struct Module {
  std::string_view name;
  std::size_t last_line = SIZE_MAX;
};

struct Outline {
  std::vector<CommentLine> comments;
  std::vector<Module> modules;
};

bool is_word_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '$';
}

// Of the comment, string or word with which `text` begins; otherwise 1.
std::size_t token_length(std::string_view text) {
  if (text.starts_with("//")) return std::min(text.find('\n'), text.size());
  if (text.starts_with("/*")) return std::min(text.find("*/", 2), text.size() - 2) + 2;
  std::size_t end = 1;
  if (text[0] == '"') {
    while (end < text.size() && text[end] != '"' && text[end] != '\n')
      end += text[end] == '\\' ? 2 : 1;
    return std::min(end + 1, text.size());
  }
  while (is_word_character(text[0]) && end < text.size() && is_word_character(text[end])) ++end;
  return end;
}

void add_comment(std::string_view comment, std::size_t line, Outline& outline) {
  constexpr std::string_view kFrame = "/*! \t\r";
  for (; !comment.empty(); ++line) {
    std::string_view text = take_until(comment, '\n');
    text.remove_prefix(std::min(text.find_first_not_of(kFrame), text.size()));
    outline.comments.push_back({line, text.substr(0, text.find_last_not_of(kFrame) + 1)});
  }
}

Outline outline_of(std::string_view source) {
  Outline outline;
  bool expects_name = false;
  for (std::size_t line = 1; !source.empty();) {
    const std::string_view token = source.substr(0, token_length(source));
    source.remove_prefix(token.size());
    if (token.starts_with("//") || token.starts_with("/*")) {
      add_comment(token, line, outline);
    } else if (token == "module") {
      expects_name = true;
    } else if (token == "endmodule" && !outline.modules.empty()) {
      outline.modules.back().last_line = line;
    } else if (expects_name && is_identifier(token) && token != "automatic" && token != "static") {
      outline.modules.push_back({token});
      expects_name = false;
    }
    line += static_cast<std::size_t>(std::ranges::count(token, '\n'));
  }
  return outline;
}

// The key of "cotenant KEY: VALUE", leaving the value; empty for any other comment.
std::string take_key(std::string_view& text) {
  constexpr std::string_view kMark = "cotenant";
  if (to_lower(text.substr(0, kMark.size())) != kMark || text.find(':') == std::string_view::npos)
    return {};
  text.remove_prefix(kMark.size());
  if (is_word_character(text[0])) return {};
  const std::string_view key = trim(take_until(text, ':'));
  return is_identifier(key) ? to_lower(key) : "";
}

bool continues(std::string_view value) {
  return value.ends_with(',') || std::ranges::count(value, '(') > std::ranges::count(value, ')');
}

Result<Settings> settings_of(const std::vector<CommentLine>& comments) {
  constexpr std::size_t kMaxValueBytes = 16384;
  Settings settings;
  for (auto comment = comments.begin(); comment != comments.end(); ++comment) {
    std::string_view text = comment->text;
    const std::string key = take_key(text);
    if (key.empty()) continue;
    if (std::ranges::find(kKeys, key) == std::end(kKeys)) {
      return fail(COTENANT_INVALID,
                  "line {}: `cotenant {}:` means nothing; use kernel, stream, registers, reset, "
                  "bank or module",
                  comment->line, printable(key));
    }
    Setting setting{comment->line, std::string(trim(text))};
    while (setting.value.size() < kMaxValueBytes && continues(setting.value) &&
           comment + 1 != comments.end() && comment[1].line == comment->line + 1) {
      std::string_view next = comment[1].text;
      if (!take_key(next).empty()) break;
      (setting.value += ' ') += (++comment)->text;
    }
    if (const auto [earlier, is_new] = settings.emplace(key, setting); !is_new) {
      return fail(COTENANT_INVALID, "line {}: line {} has `cotenant {}:` already; keep one",
                  setting.line, earlier->second.line, key);
    }
  }
  return settings;
}

Result<void> read_heading(std::string_view text, Design& design) {
  if (text.ends_with(';')) text = trim(text.substr(0, text.size() - 1));
  const bool has_list = text.find('(') != std::string_view::npos;
  if (has_list && !text.ends_with(')'))
    return fail(COTENANT_INVALID, "write NAME(PARAMETERS), with nothing after the `)`");
  design.name = trim(take_until(text, '('));
  if (has_list) design.parameters = trim(text.substr(0, text.size() - 1));
  if (design.convention == Convention::stream && !design.parameters.empty())
    return fail(COTENANT_INVALID, "a stream kernel has no parameters; give only its name");
  CT_TRY(declaration_of(design));
  return {};
}

Result<void> read_registers(std::string_view text, Design& design) {
  CT_ASSIGN(const Declaration declaration, declaration_of(design));
  while (!trim(text).empty()) {
    CT_ASSIGN(const Register role, parse_register(take_until(text, ','), declaration));
    if (design.convention == Convention::stream && role.role != Register::Role::none)
      return fail(COTENANT_INVALID, "a stream kernel runs no jobs, so its registers are `none`");
    design.registers.push_back(role);
  }
  return {};
}

Result<void> read_reset(std::string_view text, VerilogKernel& kernel) {
  const std::string level = to_lower(text);
  if (level != "high" && level != "low")
    return fail(COTENANT_INVALID, "the reset is active `high` or `low`, not '{}'", printable(text));
  kernel.resets_high = level == "high";
  return {};
}

std::uint32_t words_for(std::uint64_t bytes) {
  return static_cast<std::uint32_t>(
      std::min<std::uint64_t>(bytes / 4 + (bytes % 4 != 0 ? 1 : 0), UINT32_MAX));
}

Result<void> read_bank(std::string_view text, Design& design) {
  const Result<std::uint64_t> bytes =
      formats::parse_size(std::string(text) + (parse_unsigned(text) ? "B" : ""));
  if (!bytes || *bytes == 0) {
    return fail(COTENANT_INVALID, "'{}' is no size for a bank; write such as 4096 or 4KiB",
                printable(text));
  }
  design.bank_words = words_for(*bytes);
  return {};
}

Result<void> read_module(std::string_view text, VerilogKernel& kernel) {
  if (!is_identifier(text))
    return fail(COTENANT_INVALID, "'{}' is no module's name", printable(text));
  kernel.top = text;
  return {};
}

// Unless their size was declared, the banks fit the largest parameter.
Result<void> size_banks(Design& design) {
  CT_ASSIGN(const Declaration declaration, declaration_of(design));
  const Signature& signature = declaration.signature;
  const auto banks = banks_of(declaration, design.registers);
  const std::size_t passed = signature.parameters.size();
  const bool is_sized = design.bank_words != 0;
  for (std::size_t i = 0; i < banks.size(); ++i) {
    if (!banks[i]) continue;
    ++design.banks;
    if (is_sized) continue;
    const Parameter& parameter =
        i < passed ? signature.parameters[i] : declaration.scratch[i - passed];
    const std::uint64_t rows =
        parameter.extent < 0 ? 1 : signature.extents[parameter.extent].capacity;
    if (rows == 0) {
      return fail(COTENANT_INVALID,
                  "'{}' may have any size; bound it as in [n<=1024], or add a comment such as "
                  "`cotenant bank: 4KiB`",
                  parameter.name);
    }
    design.bank_words = std::max(design.bank_words, words_for(rows * parameter.row_bytes()));
  }
  return {};
}

// The module of the kernel's name, or else the one that `line` is in or comes before.
std::string default_top(const std::vector<Module>& modules, const std::string& name,
                        std::size_t line) {
  if (modules.empty() || std::ranges::count(modules, name, &Module::name) > 0) return name;
  const auto found =
      std::ranges::find_if(modules, [&](const Module& entry) { return entry.last_line >= line; });
  return std::string(found == modules.end() ? modules.back().name : found->name);
}

}  // namespace

Result<std::string> read_verilog(const std::string& path) {
  CT_ASSIGN(const std::string bytes, os::read_file(path, kMaxSourceBytes));
  std::string text;
  for (formats::TextDecoder decoder(formats::source_of(bytes)); !decoder.done();) {
    if (const auto decoded = decoder.append_to(text); !decoded)
      return fail(decoded.error().status, "{}: {}", path, decoded.error().message);
  }
  std::string plain;
  for (std::string_view rest = text; !rest.empty();) {
    const std::size_t taken = rest.starts_with("\r\n") || rest.starts_with("\xc2\xa0") ? 2 : 1;
    plain += rest[0] == '\r' ? '\n' : taken == 2 ? ' ' : rest[0];
    rest.remove_prefix(taken);
  }
  return plain;
}

Result<std::optional<DeclaredKernel>> parse_declared(std::string_view source) {
  const Outline outline = outline_of(source);
  CT_ASSIGN(const Settings settings, settings_of(outline.comments));
  if (settings.empty()) return std::nullopt;
  const bool streams = settings.contains("stream");
  if (streams == settings.contains("kernel")) {
    return fail(COTENANT_INVALID,
                "it needs one comment, either `cotenant kernel: NAME(PARAMETERS)` or `cotenant "
                "stream: NAME`");
  }
  const auto read = [&](const char* key, auto reader, auto& target) -> Result<void> {
    const auto found = settings.find(key);
    if (found == settings.end()) return {};
    const Result<void> done = reader(found->second.value, target);
    if (done) return {};
    return fail(done.error().status, "line {}: {}", found->second.line, done.error().message);
  };
  DeclaredKernel declared;
  Design& design = declared.design;
  design.convention = streams ? Convention::stream : Convention::native;
  design.has_hold = true;
  const char* heading = streams ? "stream" : "kernel";
  CT_TRY(read(heading, read_heading, design));
  declared.kernel.top = default_top(outline.modules, design.name, settings.at(heading).line);
  CT_TRY(read("module", read_module, declared.kernel));
  CT_TRY(read("reset", read_reset, declared.kernel));
  CT_TRY(read("registers", read_registers, design));
  CT_TRY(read("bank", read_bank, design));
  CT_TRY(size_banks(design));
  CT_TRY(check_design(design));
  return declared;
}

Result<std::vector<DeclaredKernel>> read_declared(const std::vector<std::string>& files) {
  std::vector<DeclaredKernel> kernels;
  std::vector<std::string> shared;
  for (const std::string& file : files) {
    CT_ASSIGN(const std::string source, read_verilog(file));
    auto parsed = parse_declared(source);
    if (!parsed) return fail(parsed.error().status, "{}: {}", file, parsed.error().message);
    if (std::optional<DeclaredKernel>& declared = *parsed) {
      declared->kernel.files = {file};
      kernels.push_back(std::move(*declared));
    } else {
      shared.push_back(file);
    }
  }
  if (kernels.empty()) {
    return fail(COTENANT_INVALID,
                "{}: no kernel is declared; add a comment such as `// cotenant kernel: twice(in "
                "i32 x[64], out i32 y[64])`, as `cotenant kernel new NAME --verilog` shows",
                join(files, ", "));
  }
  // First, as they may hold packages and macros.
  for (auto& [kernel, design] : kernels)
    kernel.files.insert(kernel.files.begin(), shared.begin(), shared.end());
  return kernels;
}

}  // namespace ct::fpga
