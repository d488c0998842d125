#include <array>
#include <csetjmp>
#include <cstdio>

// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include "core/text.hpp"
#include "locate/image_file.hpp"

namespace ct::locate {
namespace {

// Each is a pass over the whole image. Encoders write about ten.
constexpr int kMaxJpegScans = 100;

// The library reports an error by jumping out of its own functions.
class JpegReader {
 public:
  JpegReader() {
    file_.err = jpeg_std_error(&errors_);
    file_.client_data = this;
    errors_.error_exit = give_up;
    errors_.emit_message = [](j_common_ptr file, int level) {
      // It would go on with grey in place of what is missing. These two spoil no pixel.
      const int code = file->err->msg_code;
      if (level < 0 && code != JWRN_JFIF_MAJOR && code != JWRN_ADOBE_XFORM) give_up(file);
    };
    progress_.progress_monitor = [](j_common_ptr file) {
      if (static_cast<JpegReader*>(file->client_data)->file_.input_scan_number > kMaxJpegScans)
        ERREXIT1(file, JERR_BAD_SCAN_SCRIPT, kMaxJpegScans);
    };
  }
  JpegReader(const JpegReader&) = delete;
  JpegReader& operator=(const JpegReader&) = delete;
  ~JpegReader() { jpeg_destroy_decompress(&file_); }

  bool read_header(std::string_view bytes, GreyImage& image) {
    if (setjmp(on_error_) != 0) return false;
    jpeg_create_decompress(&file_);
    file_.progress = &progress_;
    jpeg_mem_src(&file_, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
    jpeg_read_header(&file_, TRUE);
    image.width = file_.image_width;
    image.height = file_.image_height;
    return true;
  }

  bool read_pixels(GreyImage& image) {
    if (setjmp(on_error_) != 0) return false;
    file_.out_color_space = JCS_GRAYSCALE;
    jpeg_start_decompress(&file_);
    while (file_.output_scanline < image.height) {
      auto* row = reinterpret_cast<JSAMPLE*>(
          &image.pixels[std::size_t{file_.output_scanline} * image.width]);
      jpeg_read_scanlines(&file_, &row, 1);
    }
    return true;
  }

  Error error() const {
    if (errors_.msg_code == JERR_CONVERSION_NOTIMPL)
      return {COTENANT_INVALID, "it is a JPEG image in printers' colours; save it as RGB or grey"};
    const bool is_large = errors_.msg_code == JERR_IMAGE_TOO_BIG;
    if (is_large) return check_image_size(file_.image_width, file_.image_height).error();
    return {COTENANT_INVALID, fmt::format("it is a damaged JPEG image ({}); save or copy it again",
                                          printable(message_.data()))};
  }

 private:
  static void give_up(j_common_ptr file) {
    auto& reader = *static_cast<JpegReader*>(file->client_data);
    file->err->format_message(file, reader.message_.data());
    std::longjmp(reader.on_error_, 1);
  }

  jpeg_decompress_struct file_{};
  jpeg_error_mgr errors_{};
  jpeg_progress_mgr progress_{};
  std::jmp_buf on_error_{};
  std::array<char, JMSG_LENGTH_MAX> message_{};
};

}  // namespace

Result<GreyImage> parse_jpeg(std::string_view bytes) {
  JpegReader reader;
  GreyImage image;
  if (!reader.read_header(bytes, image)) return fail(reader.error());
  CT_TRY(check_image_size(image.width, image.height));
  image.pixels.resize(std::size_t{image.width} * image.height);
  if (!reader.read_pixels(image)) return fail(reader.error());
  return image;
}

}  // namespace ct::locate
