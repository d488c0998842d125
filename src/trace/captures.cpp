#include "trace/captures.hpp"

#include "core/text.hpp"
#include "trace/bytes.hpp"
#include "trace/capture_file.hpp"
#include "trace/question.hpp"

namespace ct::trace {

std::string encode_capture_list(std::span<const StoredCapture> captures) {
  ByteWriter out;
  for (const StoredCapture& capture : captures) {
    out.number(capture.id);
    out.text(capture.trigger);
    out.plain(capture.written);
    out.number(capture.bytes);
  }
  return std::move(out.bytes);
}

Result<std::vector<StoredCapture>> list_captures(const Ask& ask) {
  CT_ASSIGN(const std::string list, ask(Question{.topic = Question::Topic::capture_list}.encode()));
  std::vector<StoredCapture> captures;
  ByteReader in(list);
  while (in.has_more())
    captures.push_back({in.number(), printable(in.text()), in.plain<Nanos>(), in.number()});
  if (in.is_sound()) return captures;
  return fail(COTENANT_INVALID,
              "the daemon's list of captures cannot be read; use the cotenant of its release");
}

Result<Trace> fetch_capture(std::uint64_t id, const Ask& ask) {
  std::string file;
  while (file.size() <= kMaxCaptureBytes) {
    const Question question{
        .topic = Question::Topic::capture_piece, .item = id, .offset = file.size()};
    CT_ASSIGN(const std::string piece, ask(question.encode()));
    if (piece.empty()) break;
    file += piece;
  }
  return decode_capture(file).map_error([&](const Error& error) {
    return Error{error.status, fmt::format("capture {} {}", id, error.message)};
  });
}

}  // namespace ct::trace
