#include "trace/question.hpp"

#include "trace/bytes.hpp"

namespace ct::trace {
namespace {

constexpr std::uint64_t kQuestionVersion = 1;

}  // namespace

std::string Question::encode() const {
  ByteWriter out;
  for (const std::uint64_t number : std::initializer_list<std::uint64_t>{
           kQuestionVersion, raw(topic), with_waits, with_unfinished, first_stint, item, offset}) {
    out.number(number);
  }
  out.time(std::min(from, kLatestTime));
  out.time(samples_from);
  if (last) out.time(std::min(*last, kLatestTime));
  return std::move(out.bytes);
}

Result<Question> Question::decode(std::string_view text) {
  ByteReader in(text);
  in.require(in.number() == kQuestionVersion);
  Question question;
  question.topic = static_cast<Topic>(in.number(raw(Topic::capture_piece)));
  question.with_waits = in.number(1) != 0;
  question.with_unfinished = in.number(1) != 0;
  question.first_stint = in.number();
  question.item = in.number();
  question.offset = in.number();
  question.from = in.time();
  question.samples_from = in.time();
  if (in.has_more()) question.last = in.time();
  if (in.is_sound() && !in.has_more()) return question;
  return fail(COTENANT_INVALID,
              "the daemon cannot read this request for a trace; use the cotenant of its release");
}

}  // namespace ct::trace
