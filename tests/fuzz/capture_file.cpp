// A capture that is read can be exported, and stays the same when it is saved again.
#include "trace/capture_file.hpp"
#include "fuzz.hpp"
#include "trace/exports.hpp"
#include "trace/selection.hpp"

using namespace ct;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes = fuzz::text_of(data, size);
  fuzz::accepted(trace::decode_capture(bytes));
  // As a body, under a checksum that no mutation would hit.
  auto read = trace::decode_capture(trace::seal_capture(bytes));
  if (!fuzz::accepted(read)) return 0;
  const std::string saved = trace::encode_capture(*read);
  CT_ASSERT(trace::encode_capture(trace::decode_capture(saved).value()) == saved);
  CT_ASSERT(trace::to_chrome_json(*read).ends_with("}\n"));
  CT_ASSERT(trace::to_csv(*read).ends_with("\n"));
  CT_ASSERT(trace::to_svg(*read).ends_with("</svg>\n"));
  trace::cut(*read, read->begin + (read->end - read->begin) / 2, read->end);
  CT_ASSERT(trace::decode_capture(trace::encode_capture(*read)));
  return 0;
}
