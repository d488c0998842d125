#include "device/opencl/image.hpp"

#include <algorithm>
#include <cctype>
#include <vector>

#include "core/kernel_image.hpp"
#include "core/text.hpp"

namespace ct::opencl {
namespace {

constexpr std::uint64_t kImageVersion = 1;

bool is_word_character(char character) {
  return std::isalnum(static_cast<unsigned char>(character)) != 0 || character == '_';
}

// A C source as words, string literals and single characters, without comments and directives.
class Tokens {
 public:
  explicit Tokens(std::string_view source) : rest_(source) {}

  // Empty at the end.
  std::string_view next() {
    skip_blanks();
    if (rest_.empty()) return {};
    std::size_t length = 1;
    if (const char quote = rest_[0]; quote == '"' || quote == '\'') {
      while (length < rest_.size() && rest_[length] != quote && rest_[length] != '\n')
        length += rest_[length] == '\\' ? 2 : 1;
      ++length;
    } else if (is_word_character(rest_[0])) {
      while (length < rest_.size() && is_word_character(rest_[length])) ++length;
    }
    const std::string_view token = rest_.substr(0, length);
    rest_.remove_prefix(token.size());
    return token;
  }

 private:
  void skip_blanks() {
    while (!rest_.empty()) {
      if (rest_.starts_with("/*")) {
        rest_.remove_prefix(std::min(rest_.find("*/", 2), rest_.size() - 2) + 2);
      } else if (rest_.starts_with("//") || rest_.starts_with('#')) {
        while (trim(take_line(rest_)).ends_with('\\')) {
        }
      } else if (std::isspace(static_cast<unsigned char>(rest_[0])) != 0) {
        rest_.remove_prefix(1);
      } else {
        return;
      }
    }
  }

  std::string_view rest_;
};

// Takes what follows the macro's name.
Result<std::string> read_declaration(Tokens& tokens, bool has_grid) {
  std::vector<std::string_view> words{"", "1", "256"};  // the name, blocks and threads
  bool is_plain = tokens.next() == "(";
  for (std::size_t i = 0; i < (has_grid ? words.size() : 1); ++i) {
    words[i] = tokens.next();
    is_plain = is_plain && tokens.next() == ",";
  }
  std::string parameters;
  std::string_view token = tokens.next();
  for (; token.size() >= 2 && token.front() == '"'; token = tokens.next())
    parameters += token.substr(1, token.size() - 2);
  if (!is_plain || token != ")") {
    return fail(COTENANT_INVALID,
                "kernel '{}': for OpenCL, write its parameter list as string literals, and its "
                "blocks and threads as plain numbers",
                printable(words[0]));
  }
  return fmt::format("cotenant-kernel/{} {} {}x{} ({})\n", COTENANT_KERNEL_ABI, words[0], words[1],
                     words[2], printable(parameters, parameters.size()));
}

}  // namespace

std::string_view take_line(std::string_view& source) {
  const std::string_view line = source.substr(0, source.find_first_of("\r\n"));
  source.remove_prefix(line.size());
  if (source.starts_with('\r')) source.remove_prefix(1);
  if (source.starts_with('\n')) source.remove_prefix(1);
  return line;
}

Result<std::string> make_image(std::string_view source, std::string_view binary) {
  std::string image = fmt::format("{}{} {}\n", kOpenClImageMarker, kImageVersion,
                                  binary.empty() ? "source" : "binary");
  Tokens tokens(source);
  for (std::string_view token = tokens.next(); !token.empty(); token = tokens.next()) {
    if (token != "COTENANT_KERNEL" && token != "COTENANT_KERNEL_GRID") continue;
    CT_ASSIGN(const std::string line, read_declaration(tokens, token.ends_with("GRID")));
    image += line;
  }
  image.append("\n").append(binary.empty() ? source : binary);
  CT_TRY(find_declarations(image));
  return image;
}

Result<Image> parse_image(std::string_view image) {
  const std::size_t end = image.find("\n\n");
  if (!image.starts_with(kOpenClImageMarker) || end == std::string_view::npos ||
      end + 2 == image.size()) {
    return fail(COTENANT_INVALID,
                "this is no whole OpenCL image; add the source with `cotenant kernel add FILE.cl`");
  }
  std::string_view header = image.substr(kOpenClImageMarker.size());
  std::string_view form = take_until(header, '\n');
  const std::string_view version = take_until(form, ' ');
  if (parse_unsigned(version) != kImageVersion || (form != "source" && form != "binary")) {
    return fail(COTENANT_VERSION,
                "it is an OpenCL image of version {} and form '{}', and this release reads version "
                "{}; add its source again",
                printable(version, 20), printable(form, 20), kImageVersion);
  }
  return Image{form == "binary", image.substr(end + 2)};
}

}  // namespace ct::opencl
