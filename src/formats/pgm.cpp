#include "formats/pgm.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace ct::formats {
namespace {

constexpr std::string_view kPgmSpaces = " \t\r\n\v\f";
constexpr std::uint32_t kMostPgmNumber = 65535;

std::string_view without_byte_order_mark(std::string_view bytes) {
  return bytes.substr(bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

class PgmReader {
 public:
  explicit PgmReader(std::string_view bytes) : rest_(without_byte_order_mark(bytes)) {}

  bool at_end() {
    skip_spaces();
    return rest_.empty();
  }

  Result<GreyImage> read_image(SizeCheck check_size) {
    const std::string_view magic = take_word();
    const bool is_binary = to_lower(magic) == "p5";
    if (!is_binary && to_lower(magic) != "p2") {
      return fail(COTENANT_INVALID,
                  "it has '{}' where a grey image begins with P2 or P5; convert it, as with "
                  "`convert IN OUT.pgm`",
                  printable(magic, 8));
    }
    const bool has_crlf_lines = rest_.starts_with("\r\n");
    GreyImage image;
    CT_ASSIGN(image.width, read_number("its width", 1, kMostPgmNumber));
    CT_ASSIGN(image.height, read_number("its height", 1, kMostPgmNumber));
    CT_ASSIGN(white_, read_number("its white", 1, kMostPgmNumber));
    if (check_size != nullptr) CT_TRY(check_size(image.width, image.height));
    const std::uint64_t count = std::uint64_t{image.width} * image.height;
    if (is_binary) skip_header_end(has_crlf_lines);
    if (count * (is_binary && white_ > 255 ? 2 : 1) > rest_.size()) {
      return fail(COTENANT_INVALID, "it ends before its {}×{} pixels do; save or copy it again",
                  image.width, image.height);
    }
    if (is_binary && white_ == 255) {
      image.pixels = rest_.substr(0, static_cast<std::size_t>(count));
      skip(image.pixels.size());
      return image;
    }
    image.pixels.resize(static_cast<std::size_t>(count));
    for (char& pixel : image.pixels) {
      CT_ASSIGN(const std::uint32_t level,
                is_binary ? read_binary_level() : read_number("a pixel", 0, white_));
      pixel = static_cast<char>((level * 255 + white_ / 2) / white_);
    }
    return image;
  }

 private:
  void skip(std::size_t bytes) { rest_.remove_prefix(std::min(bytes, rest_.size())); }

  void skip_spaces() {
    for (skip(rest_.find_first_not_of(kPgmSpaces)); rest_.starts_with('#');) {
      skip(rest_.find_first_of("\r\n"));
      skip(rest_.find_first_not_of(kPgmSpaces));
    }
  }

  // One byte, since a pixel may look like a space; but two if the header's lines end in two.
  void skip_header_end(bool has_crlf_lines) {
    if (rest_.starts_with('#')) skip(rest_.find_first_of("\r\n"));
    skip(has_crlf_lines && rest_.starts_with("\r\n") ? 2 : 1);
  }

  std::string_view take_word() {
    skip_spaces();
    const std::string_view word = rest_.substr(0, rest_.find_first_of(" \t\r\n\v\f#"));
    skip(word.size());
    return word;
  }

  Result<std::uint32_t> read_number(std::string_view what, std::uint32_t least,
                                    std::uint32_t most) {
    const std::string_view word = take_word();
    if (word.empty())
      return fail(COTENANT_INVALID, "it ends where {} should be; save or copy it again", what);
    const auto number = parse_unsigned(word);
    if (number && *number >= least && *number <= most) return static_cast<std::uint32_t>(*number);
    return fail(COTENANT_INVALID, "{} is '{}'; it must be a whole number from {} to {}", what,
                printable(word, 20), least, most);
  }

  Result<std::uint32_t> read_binary_level() {
    std::uint32_t level = 0;
    for (int bytes = white_ > 255 ? 2 : 1; bytes > 0; --bytes) {
      level = level << 8U | static_cast<std::uint8_t>(rest_.front());
      skip(1);
    }
    if (level <= white_) return level;
    return fail(COTENANT_INVALID, "a pixel is {}; it must be no more than its white, {}", level,
                white_);
  }

  std::string_view rest_;
  std::uint32_t white_ = 255;
};

}  // namespace

bool has_netpbm_magic(std::string_view bytes) {
  bytes = without_byte_order_mark(bytes);
  return bytes.size() > 2 && bytes[0] == 'P' && bytes[1] >= '1' && bytes[1] <= '7' &&
         kPgmSpaces.find(bytes[2]) != std::string_view::npos;
}

Result<std::vector<GreyImage>> parse_pgm(std::string_view bytes, SizeCheck check_size) {
  PgmReader reader(bytes);
  if (reader.at_end()) return fail(COTENANT_INVALID, "it holds no image; give a PGM file");
  std::vector<GreyImage> images;
  while (!reader.at_end()) {
    Result<GreyImage> image = reader.read_image(check_size);
    if (!image && images.empty()) return fail(image.error());
    if (!image)
      return fail(COTENANT_INVALID, "after image {}, {}", images.size(), image.error().message);
    images.push_back(std::move(*image));
  }
  return images;
}

std::string to_pgm(const GreyImage& image) {
  return fmt::format("P5\n{} {}\n255\n", image.width, image.height) + image.pixels;
}

}  // namespace ct::formats
