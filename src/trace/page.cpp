#include "trace/page.hpp"

#include <unordered_map>

#include "trace/bytes.hpp"

namespace ct::trace {
namespace {

using Topic = Question::Topic;

// Stints that a viewer may not see take no room, but they take time.
constexpr std::size_t kStintsSeenPerPage = 8192;

// That the slot was taken, and nothing else.
Stint anonymous(const Stint& stint) {
  Stint busy = Stint::of_wait({}, stint.device, stint.granted, stint.granted);
  busy.end = stint.end;
  busy.slot = stint.slot;
  return busy;
}

class PageWriter {
 public:
  PageWriter(const Source& source, const Question& question, std::optional<Owner> viewer)
      : source_(source), viewer_(viewer), question_(question) {
    if (const auto last = std::exchange(question_.last, {}))
      question_.from = std::max(question_.from, source.now - *last);
    question_.from = std::clamp(question_.from, source.started, source.now);
  }

  Page write() {
    out_.bytes.reserve(kPageBytes + kPageBytes / 8);
    if (question_.topic == Topic::waits) write_waits();
    if (question_.topic == Topic::present) write_present();
    if (question_.topic == Topic::stints) write_stints();
    if (question_.topic == Topic::samples && write_samples()) return {std::move(out_.bytes)};
    begin(PageEntry::next_question);
    out_.text(question_.encode());
    return {std::move(out_.bytes), question_};
  }

 private:
  bool is_full() const { return out_.bytes.size() >= kPageBytes; }
  void begin(PageEntry entry) { out_.plain(entry); }

  void turn_to(Topic topic, std::uint64_t item) {
    question_.topic = topic;
    question_.item = item;
    question_.offset = 0;
  }

  void write_waits() {
    std::optional<JobId> more;
    if (question_.with_waits && question_.with_unfinished) {
      more = source_.unfinished.visit_waiting(JobId{question_.item}, source_.now,
                                              [&](const Stint& stint, const Author& author) {
                                                add(PageEntry::unfinished_wait, stint, author);
                                              });
    }
    turn_to(more ? Topic::waits : Topic::present, raw(more.value_or(JobId{})));
  }

  void write_present() {
    begin(PageEntry::present);
    out_.time(question_.from);
    out_.time(source_.now);
    out_.plain(source_.wall_offset);
    out_.number(source_.stints.stints().next());
    out_.number(source_.devices.size());
    for (const Device& device : source_.devices) {
      out_.text(device.name);
      out_.number(device.slots);
    }
    if (question_.with_unfinished) {
      source_.unfinished.visit_running(source_.now, [&](const Stint& stint, const Author& author) {
        add(PageEntry::stint, stint, author);
      });
    }
    turn_to(Topic::stints, source_.stints.stints().next());
  }

  // The latest first, so that what is overwritten between two pages leaves no hole.
  void write_stints() {
    const Ring<Stint>& stints = source_.stints.stints();
    std::uint64_t& next = question_.item;
    next = std::min(next, stints.next());
    for (std::size_t seen = 0; next > question_.first_stint; --next, ++seen) {
      if (is_full() || seen == kStintsSeenPerPage) return;
      if (next <= stints.first()) {
        begin(PageEntry::stints_lost);
        out_.time(source_.stints.lost_until());
        break;
      }
      const Stint& stint = stints[next - 1];
      if (stint.horizon < question_.from) break;
      if (stint.end >= question_.from)
        add(PageEntry::stint, stint, source_.stints.author_of(stint));
    }
    turn_to(Topic::samples, 0);
  }

  // Whether that was the last of them.
  bool write_samples() {
    const std::vector<SampleLog::Line>& lines = source_.samples.lines();
    const Nanos from = std::max(question_.from, question_.samples_from);
    for (; question_.item < lines.size(); turn_to(Topic::samples, question_.item + 1)) {
      if (is_full()) return false;
      const SampleLog::Line& line = lines[question_.item];
      const Ring<Sample>& samples = line.samples;
      std::uint64_t& next = question_.offset;
      if (samples.first() > next && samples[samples.first()].at > from) {
        begin(PageEntry::samples_lost);
        out_.time(samples[samples.first()].at);
      }
      next = std::clamp(next, line.holding_at(from), samples.next());
      const std::size_t room =
          (kPageBytes - std::min(kPageBytes, out_.bytes.size())) / sizeof(Sample);
      const std::uint64_t until = std::min<std::uint64_t>(samples.next(), next + room + 1);
      begin(PageEntry::samples);
      out_.number(raw(line.quantity));
      out_.text(line.name);
      out_.number(until - next);
      while (next < until) out_.plain(samples[next++]);
      if (next < samples.next()) return false;
    }
    return true;
  }

  void add(PageEntry entry, Stint stint, Author author) {
    const bool is_hidden = viewer_ && author.owner != *viewer_;
    if (is_hidden) {
      stint = anonymous(stint);
      author = {};
    }
    if (!question_.with_waits) stint.waiting = stint.granted;
    if (stint.waiting == stint.end && stint.groups == 0) return;
    stint.horizon = {};
    stint.label = label_of(author);
    begin(entry);
    out_.plain(stint);
  }

  // Within a page, a name's address tells it from others.
  std::uint32_t label_of(const Author& author) {
    Known& known = labels_[author.name.data()];
    if (known.number == 0 || known.tenant != author.tenant) {
      known = {author.tenant, ++label_count_};
      begin(PageEntry::label);
      out_.text(author.tenant);
      out_.text(author.name.substr(0, StintLog::kMaxNameBytes));
    }
    return known.number - 1;
  }

  struct Known {
    std::string_view tenant;
    std::uint32_t number = 0;  // from 1
  };

  const Source& source_;
  std::optional<Owner> viewer_;
  Question question_;
  ByteWriter out_;
  std::unordered_map<const char*, Known> labels_;
  std::uint32_t label_count_ = 0;
};

}  // namespace

Page write_page(const Source& source, const Question& question, std::optional<Owner> viewer) {
  return PageWriter(source, question, viewer).write();
}

}  // namespace ct::trace
