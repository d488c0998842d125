#include "trace/collector.hpp"

#include <algorithm>
#include <unordered_map>

#include "core/platform.hpp"
#include "core/text.hpp"
#include "trace/sample_log.hpp"
#include "trace/selection.hpp"

namespace ct::trace {
namespace {

// A sample is noted some time after it was taken, so each round looks this far behind the last.
constexpr Nanos kLateSamples = std::chrono::seconds(5);

Stint read_stint(ByteReader& in, const std::vector<std::uint32_t>& labels) {
  auto stint = in.plain<Stint>();
  const auto is_share = [](float share) { return share >= 0 && share <= 1; };
  in.require(Nanos{} <= stint.waiting && stint.waiting <= stint.granted &&
             stint.granted <= stint.begin && stint.begin <= stint.end && stint.end <= kLatestTime &&
             is_share(stint.inbound) && is_share(stint.outbound) && stint.label < labels.size());
  if (!in.is_sound()) return {};
  stint.label = labels[stint.label];
  return stint;
}

void raise_to(std::optional<Nanos>& value, Nanos time) {
  value = std::max(value.value_or(time), time);
}

tl::unexpected<Error> garbled_page() {
  return fail(COTENANT_INVALID,
              "the daemon's trace cannot be read; use the cotenant of its release");
}

}  // namespace

Collector::Collector(const Request& request) : request_(request) {
  trace_.labels.emplace_back();
  labels_[{}] = 0;
}

Result<void> Collector::collect(const Ask& ask, Round round) {
  std::optional<Question> question = Question{.with_waits = request_.with_waits,
                                              .with_unfinished = round == Round::last,
                                              .last = has_begun_ ? std::nullopt : request_.last,
                                              .from = request_.since.value_or(Nanos{}),
                                              .first_stint = next_stint_};
  if (has_begun_) {
    question->from = trace_.begin;
    question->samples_from = trace_.end - kLateSamples;
  }
  while (question) {
    CT_ASSIGN(const std::string page, ask(question->encode()));
    CT_ASSIGN(question, read_page(page));
    if (!question || trace_.spans.size() + unfinished_waits_.size() < request_.most_spans) continue;
    if (question->topic == Question::Topic::waits) {
      question->topic = Question::Topic::present;
    } else if (question->topic == Question::Topic::stints) {
      raise_to(trace_.spans_lost_until, latest_read_end_);
      question->topic = Question::Topic::samples;
      question->item = 0;
    }
  }
  if (!has_begun_) return garbled_page();
  return {};
}

Result<std::optional<Question>> Collector::read_page(std::string_view page) {
  ByteReader in(page);
  std::vector<std::uint32_t> labels;
  std::optional<Question> next;
  while (in.has_more()) {
    switch (static_cast<PageEntry>(in.number(raw(PageEntry::next_question)))) {
      case PageEntry::present:
        read_present(in);
        break;
      case PageEntry::label:
        labels.push_back(read_label(in));
        break;
      case PageEntry::stint: {
        const Stint stint = read_stint(in, labels);
        latest_read_end_ = stint.end;
        unfold(stint, trace_.spans);
        break;
      }
      case PageEntry::unfinished_wait:
        unfinished_waits_.push_back(read_stint(in, labels));
        break;
      case PageEntry::stints_lost:
        raise_to(trace_.spans_lost_until, in.time());
        break;
      case PageEntry::samples:
        read_samples(in);
        break;
      case PageEntry::samples_lost:
        raise_to(trace_.samples_lost_until, in.time());
        break;
      case PageEntry::next_question: {
        CT_ASSIGN(next, Question::decode(in.text()));
      }
    }
  }
  if (!in.is_sound()) return garbled_page();
  return next;
}

void Collector::read_present(ByteReader& in) {
  const Nanos from = in.time();
  if (!std::exchange(has_begun_, true)) trace_.begin = from;
  trace_.end = std::max(in.time(), trace_.begin);
  trace_.wall_offset = in.plain<Nanos>();
  next_stint_ = in.number();
  trace_.devices.resize(in.number(kMaxDevices));
  for (Device& device : trace_.devices) {
    device.name = printable(in.text());
    device.slots = in.number(kMaxSlots);
  }
}

std::uint32_t Collector::read_label(ByteReader& in) {
  Label label{printable(in.text()), printable(in.text())};
  const auto [known, is_new] = labels_.try_emplace({label.tenant, label.name}, labels_.size());
  if (is_new) trace_.labels.push_back(std::move(label));
  return known->second;
}

void Collector::read_samples(ByteReader& in) {
  const auto quantity = static_cast<Quantity>(in.number(raw(Quantity::phase)));
  const std::string name = printable(in.text());
  auto series = std::ranges::find_if(trace_.series, [&](const Series& known) {
    return known.quantity == quantity && known.name == name;
  });
  if (series == trace_.series.end()) series = trace_.series.insert(series, {quantity, name});
  for (std::uint64_t left = in.number(); left > 0 && in.is_sound(); --left) {
    const auto sample = in.plain<Sample>();
    if (!series->times.empty() && sample.at <= series->times.back()) continue;
    series->times.push_back(sample.at);
    series->values.push_back(sample.value);
  }
}

void Collector::add_unfinished_waits() {
  if (unfinished_waits_.empty()) return;
  // One that ended between two pages has come again, whole.
  std::unordered_map<JobId, Nanos> waited_until;
  for (const Span& span : trace_.spans) {
    if (span.activity != Activity::wait || span.end < unfinished_waits_.front().end) continue;
    waited_until[span.job] = std::max(waited_until[span.job], span.end);
  }
  for (const Stint& wait : unfinished_waits_) {
    const auto whole = waited_until.find(wait.job);
    if (whole != waited_until.end() && whole->second >= wait.end) continue;
    Stint until_now = Stint::of_wait(wait.job, wait.device, wait.waiting, trace_.end);
    until_now.label = wait.label;
    unfold(until_now, trace_.spans);
  }
}

Trace Collector::finish() && {
  add_unfinished_waits();
  std::erase_if(trace_.spans, [&](const Span& span) {
    return span.device >= trace_.devices.size() ||
           (span.slot != kNoSlot && span.slot >= trace_.devices[span.device].slots);
  });
  cut(trace_, trace_.begin, trace_.end);
  return std::move(trace_);
}

}  // namespace ct::trace
