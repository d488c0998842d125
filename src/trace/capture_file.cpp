#include "trace/capture_file.hpp"

#include <cmath>

#include "core/platform.hpp"
#include "core/text.hpp"
#include "trace/bytes.hpp"

namespace ct::trace {
namespace {

constexpr std::string_view kCaptureMagic = "cottrace";
constexpr std::size_t kCaptureHeaderBytes = kCaptureMagic.size() + 4 + 8;
constexpr std::size_t kChecksumBytes = 8;

std::uint64_t fnv1a(std::string_view bytes) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return hash;
}

// In the body, a time is how long it comes after an earlier one, and a list begins with its size.
template <typename Steps>
void put_steps(ByteWriter& out, const Steps& steps, Nanos previous) {
  out.text(steps.name);
  out.number(steps.times.size());
  for (std::size_t i = 0; i < steps.times.size(); ++i) {
    out.time(steps.times[i] - std::exchange(previous, steps.times[i]));
    out.plain(steps.values[i]);
  }
}

void put_moment(ByteWriter& out, const Trace& trace, std::optional<Nanos> time) {
  out.number(time ? 1 : 0);
  if (time) out.time(*time - trace.begin);
}

class BodyReader {
 public:
  explicit BodyReader(std::string_view body) : in_(body) {}

  std::optional<Trace> read() {
    trace_.begin = in_.time();
    trace_.end = trace_.begin + in_.time(kLatestTime - trace_.begin);
    trace_.wall_offset = in_.plain<Nanos>();
    in_.require(-kLatestTime <= trace_.wall_offset && trace_.wall_offset <= 2 * kLatestTime);
    trace_.spans_lost_until = moment();
    trace_.samples_lost_until = moment();
    if (const auto at = moment()) trace_.cause = {*at, name()};
    repeat([&] { trace_.devices.push_back({name(), index_below(kMaxSlots + 1)}); }, kMaxDevices);
    repeat([&] { trace_.labels.push_back({name(), name()}); });
    repeat([&] { read_span(); });
    repeat([&] {
      const auto quantity = static_cast<Quantity>(in_.number(raw(Quantity::phase)));
      read_steps(trace_.series.emplace_back(Series{quantity}));
    });
    repeat([&] { read_steps(trace_.signals.emplace_back()); });
    if (!in_.is_sound() || in_.has_more()) return std::nullopt;
    return std::move(trace_);
  }

 private:
  template <typename Read>
  void repeat(const Read& read_one, std::uint64_t most = ~std::uint64_t{0}) {
    for (std::uint64_t left = in_.number(most); left > 0 && in_.is_sound(); --left) read_one();
  }

  std::string name() { return printable(in_.text()); }
  Nanos after(Nanos earlier) { return earlier + in_.time(trace_.end - earlier); }

  std::optional<Nanos> moment() {
    return in_.number(1) == 0 ? std::nullopt : std::optional(after(trace_.begin));
  }

  std::uint32_t index_below(std::size_t size) {
    in_.require(size > 0);
    return in_.number(size - 1);
  }

  void read_span() {
    Span span;
    span.begin = after(trace_.spans.empty() ? trace_.begin : trace_.spans.back().begin);
    span.end = after(span.begin);
    span.job = JobId{in_.number()};
    span.groups = in_.number();
    span.label = index_below(trace_.labels.size());
    span.device = index_below(trace_.devices.size());
    if (!in_.is_sound()) return;
    span.slot = index_below(trace_.devices[span.device].slots + 1) - 1;
    span.activity = static_cast<Activity>(in_.number(raw(Activity::run)));
    in_.require(span.activity != Activity::wait || span.slot == kNoSlot);
    trace_.spans.push_back(span);
  }

  template <typename Steps>
  void read_steps(Steps& steps) {
    steps.name = name();
    repeat([&] {
      steps.times.push_back(after(steps.times.empty() ? trace_.begin : steps.times.back()));
      steps.values.push_back(in_.plain<double>());
      in_.require(!std::isinf(steps.values.back()));
    });
  }

  ByteReader in_;
  Trace trace_;
};

tl::unexpected<Error> damaged_capture(std::string_view how) {
  return fail(COTENANT_INVALID, "is damaged: {}; copy it again, or use another capture", how);
}

}  // namespace

std::string seal_capture(std::string_view body, std::uint32_t version) {
  ByteWriter out{std::string(kCaptureMagic)};
  out.plain(version);
  out.plain(std::uint64_t{body.size()});
  out.bytes += body;
  out.plain(fnv1a(out.bytes));
  return std::move(out.bytes);
}

std::string encode_capture(const Trace& trace) {
  ByteWriter out;
  out.time(trace.begin);
  out.time(trace.end - trace.begin);
  out.plain(trace.wall_offset);
  put_moment(out, trace, trace.spans_lost_until);
  put_moment(out, trace, trace.samples_lost_until);
  put_moment(out, trace, trace.cause ? std::optional(trace.cause->at) : std::nullopt);
  if (trace.cause) out.text(trace.cause->text);
  out.number(trace.devices.size());
  for (const Device& device : trace.devices) {
    out.text(device.name);
    out.number(device.slots);
  }
  out.number(trace.labels.size());
  for (const Label& label : trace.labels) {
    out.text(label.tenant);
    out.text(label.name);
  }
  out.number(trace.spans.size());
  Nanos previous = trace.begin;
  for (const Span& span : trace.spans) {
    out.time(span.begin - std::exchange(previous, span.begin));
    out.time(span.end - span.begin);
    out.number(raw(span.job));
    out.number(span.groups);
    out.number(span.label);
    out.number(span.device);
    out.number(span.slot == kNoSlot ? 0 : span.slot + 1);
    out.number(raw(span.activity));
  }
  out.number(trace.series.size());
  for (const Series& series : trace.series) {
    out.number(raw(series.quantity));
    put_steps(out, series, trace.begin);
  }
  out.number(trace.signals.size());
  for (const Signal& signal : trace.signals) put_steps(out, signal, trace.begin);
  return seal_capture(out.bytes);
}

Result<Trace> decode_capture(std::string_view file) {
  if (!file.starts_with(kCaptureMagic)) {
    return fail(COTENANT_INVALID, "is {}; give a .trace file that cotenant wrote",
                file.empty() ? "empty" : "no capture");
  }
  if (file.size() < kCaptureHeaderBytes + kChecksumBytes) return damaged_capture("it is cut short");
  ByteReader header(file.substr(kCaptureMagic.size()));
  const auto version = header.plain<std::uint32_t>();
  const auto body_bytes = header.plain<std::uint64_t>();
  // Before all else, which a later version may lay out differently.
  if (version != kCaptureVersion) {
    return fail(COTENANT_VERSION,
                "is a capture of version {}, and this release reads version {}; use the release "
                "that wrote it",
                version, kCaptureVersion);
  }
  const std::string_view sealed = file.substr(0, file.size() - kChecksumBytes);
  const std::string_view body = sealed.substr(kCaptureHeaderBytes);
  if (body.size() < body_bytes) return damaged_capture("it is cut short");
  if (body.size() > body_bytes) return damaged_capture("something follows its end");
  if (ByteReader(file.substr(sealed.size())).plain<std::uint64_t>() != fnv1a(sealed))
    return damaged_capture("its checksum is wrong");
  std::optional<Trace> trace = BodyReader(body).read();
  if (!trace) return damaged_capture("its contents make no sense");
  return std::move(*trace);
}

}  // namespace ct::trace
