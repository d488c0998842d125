#include <fmt/core.h>

#include <cmath>
#include <map>
#include <utility>

#include "core/text.hpp"
#include "trace/exports.hpp"
#include "trace/words.hpp"

namespace ct::trace {
namespace {

std::string json_text(std::string_view text) {
  std::string json = "\"";
  for (const char letter : printable(text)) {
    // With '<' escaped, the file can be pasted into a page's script.
    if (letter == '<') {
      json += "\\u003c";
      continue;
    }
    if (letter == '"' || letter == '\\') json += '\\';
    json += letter;
  }
  return json + '"';
}

std::string json_micros(Nanos time) {
  return fmt::format("{}.{:03}", time.count() / 1000, time.count() % 1000);
}

class ChromeWriter {
 public:
  explicit ChromeWriter(const Trace& trace)
      : trace_(trace), sensors_pid_(trace.devices.size() + 1) {
    for (const Label& label : trace.labels) {
      labels_.push_back({label.tenant.empty() ? "null" : json_text(label.tenant),
                         json_text(label.name.empty() ? "busy" : label.name)});
    }
  }

  std::string write() {
    out_ = R"({"traceEvents":[)";
    for (DeviceIndex device = 0; device < trace_.devices.size(); ++device) {
      name_process(pid_of(device), trace_.devices[device].name);
      for (SlotIndex slot = 0; slot < trace_.devices[device].slots; ++slot)
        tracks_[{device, slot}].emplace(kUnused, add_thread(device, slot));
    }
    for (const Span& span : trace_.spans)
      span.activity == Activity::wait ? add_wait(span) : add_work(span);
    add_measurements();
    const std::string began =
        trace_.wall_offset == Nanos{} ? "null" : json_micros(trace_.begin + trace_.wall_offset);
    out_ += fmt::format(
        "\n],\n\"displayTimeUnit\":\"ms\",\n\"otherData\":{{\"began_unix_us\":{},"
        "\"length_us\":{},\"spans_lost_until_us\":{},\"samples_lost_until_us\":{}}}}}\n",
        began, stamp(trace_.end), stamp(trace_.spans_lost_until), stamp(trace_.samples_lost_until));
    return std::move(out_);
  }

 private:
  static constexpr Nanos kUnused{-1};

  struct Thread {
    std::size_t tid = 0;
    Nanos shown_until = kUnused;
  };

  static std::size_t pid_of(DeviceIndex device) { return device + 1; }

  std::string stamp(std::optional<Nanos> time) const {
    return time ? json_micros(*time - trace_.begin) : "null";
  }

  template <typename... Args>
  void add(fmt::format_string<Args...> fields, Args&&... args) {
    out_ += std::exchange(is_first_, false) ? "\n{" : ",\n{";
    out_ += fmt::format(fields, std::forward<Args>(args)...);
    out_ += '}';
  }

  void describe(std::size_t pid, std::size_t tid, std::string_view kind, std::string_view name) {
    add(R"("ph":"M","pid":{},"tid":{},"ts":0,"name":"{}_name","args":{{"name":{}}})", pid, tid,
        kind, json_text(name));
    add(R"("ph":"M","pid":{},"tid":{},"ts":0,"name":"{}_sort_index","args":{{"sort_index":{}}})",
        pid, tid, kind, tid);
  }

  void name_process(std::size_t pid, std::string_view name) { describe(pid, pid, "process", name); }

  // Perfetto tells threads apart by their id alone, as Linux does.
  Thread add_thread(DeviceIndex device, SlotIndex slot) {
    describe(pid_of(device), ++last_tid_, "thread",
             slot == kNoSlot ? "no slot" : fmt::format("slot {}", slot));
    return {last_tid_};
  }

  std::string args_of(const Span& span) const {
    const Label& label = labels_[span.label];
    return fmt::format(R"("args":{{"job":{},"tenant":{},"name":{},"groups":{}}})",
                       span.job == JobId{} ? "null" : std::to_string(raw(span.job)), label.tenant,
                       label.name, span.groups == 0 ? "null" : std::to_string(span.groups));
  }

  void add_wait(const Span& span) {
    const std::size_t pid = pid_of(span.device);
    const std::string common = fmt::format(
        R"("pid":{},"tid":{},"cat":"wait","name":"wait","id":"{:#x}")", pid, pid, ++last_wait_);
    add(R"("ph":"b",{},"ts":{},{})", common, stamp(span.begin), args_of(span));
    add(R"("ph":"e",{},"ts":{})", common, stamp(span.end));
  }

  // A thread's events may not overlap, so work without a slot gets as many threads as it needs.
  void add_work(const Span& span) {
    std::multimap<Nanos, Thread>& threads = tracks_[{span.device, span.slot}];
    const bool one_is_free = !threads.empty() && threads.begin()->first <= span.begin;
    Thread thread = one_is_free ? threads.extract(threads.begin()).mapped()
                                : add_thread(span.device, span.slot);
    // Events that touch could overlap once a reader has rounded their times.
    const Nanos begin = std::max(span.begin, thread.shown_until + Nanos(1));
    thread.shown_until = std::max(span.end, begin);
    threads.emplace(span.end, thread);
    const std::string activity = json_text(name_of(span.activity));
    add(R"("ph":"X","pid":{},"tid":{},"cat":{},"name":{},"ts":{},"dur":{},{})", pid_of(span.device),
        thread.tid, activity, span.activity == Activity::run ? labels_[span.label].name : activity,
        stamp(begin), json_micros(thread.shown_until - begin), args_of(span));
  }

  void add_measurements() {
    const std::size_t events_before = out_.size();
    for (const Series& series : trace_.series) {
      const std::string_view unit = unit_of(series.quantity);
      add_counter(fmt::format("{} {}", series.name, name_of(series.quantity)),
                  unit.empty() ? "value" : unit, series.times, series.values);
    }
    for (const Signal& signal : trace_.signals)
      add_counter(signal.name, "level", signal.times, signal.values);
    if (trace_.cause) add_instant(trace_.cause->at, 'g', trace_.cause->text);
    if (trace_.spans_lost_until)
      add_instant(*trace_.spans_lost_until, 'g', "jobs before this were overwritten");
    if (out_.size() > events_before) name_process(sensors_pid_, "measurements");
  }

  void add_counter(const std::string& name, std::string_view unit, const std::vector<Nanos>& times,
                   const std::vector<double>& values) {
    const std::string quoted = json_text(name);
    const auto add_value = [&](Nanos at, double value) {
      add(R"("ph":"C","pid":{},"tid":{},"name":{},"ts":{},"args":{{"{}":{}}})", sensors_pid_,
          sensors_pid_, quoted, stamp(at), unit, value);
    };
    for (std::size_t i = 0; i < times.size(); ++i) {
      // A counter cannot be unknown.
      if (!std::isfinite(values[i])) {
        add_instant(times[i], 'p', "gap in " + name);
        continue;
      }
      add_value(times[i], values[i]);
      if (i + 1 == times.size() && times[i] < trace_.end) add_value(trace_.end, values[i]);
    }
  }

  void add_instant(Nanos at, char scope, std::string_view text) {
    add(R"("ph":"i","s":"{}","pid":{},"tid":{},"name":{},"ts":{})", scope, sensors_pid_,
        sensors_pid_, json_text(text), stamp(at));
  }

  const Trace& trace_;
  std::size_t sensors_pid_;
  std::vector<Label> labels_;  // as JSON
  // Each thread is under the time from which it is free.
  std::map<std::pair<DeviceIndex, SlotIndex>, std::multimap<Nanos, Thread>> tracks_;
  std::size_t last_tid_ = 100;  // above every pid
  std::size_t last_wait_ = 0;
  std::string out_;
  bool is_first_ = true;
};

}  // namespace

std::string to_chrome_json(const Trace& trace) { return ChromeWriter(trace).write(); }

}  // namespace ct::trace
