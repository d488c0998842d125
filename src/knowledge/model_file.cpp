#include "knowledge/model_file.hpp"

#include <nettle/sha2.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "core/kernel_image.hpp"
#include "core/text.hpp"
#include "learn/model.hpp"

namespace ct::knowledge {
namespace {

constexpr std::string_view kMagic = "cotmodel";
constexpr std::size_t kHeaderBytes = kMagic.size() + 4 + 8;

// Far beyond what is ever written, and small enough to bound the reader's memory.
constexpr std::size_t kMaxDevices = 64;
constexpr std::size_t kMaxWorks = 8 * Evidence::kMaxWorks;
constexpr std::size_t kMaxRows = 8 * Evidence::kMaxRows;
constexpr std::size_t kMaxTextBytes = 4096;

std::string checksum_of(std::string_view bytes) {
  sha256_ctx context{};
  std::string digest(SHA256_DIGEST_SIZE, '\0');
  sha256_init(&context);
  sha256_update(&context, bytes.size(), reinterpret_cast<const std::uint8_t*>(bytes.data()));
  sha256_digest(&context, digest.size(), reinterpret_cast<std::uint8_t*>(digest.data()));
  return digest;
}

struct Writer {
  void u32(std::size_t value) { put<4>(value); }
  void u64(std::uint64_t value) { put<8>(value); }
  void f64(double value) { u64(std::bit_cast<std::uint64_t>(value)); }
  void text(std::string_view value) {
    u32(value.size());
    bytes += value;
  }

  template <std::size_t width>
  void put(std::uint64_t value) {
    std::array<char, width> digits{};
    for (std::size_t i = 0; i < width; ++i) digits[i] = static_cast<char>(value >> (8 * i));
    bytes.append(digits.data(), width);
  }

  std::string bytes;
};

// After its first complaint it gives only zeros, so loops end and one check at the end will do.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  std::uint32_t u32() { return static_cast<std::uint32_t>(get(4)); }
  std::uint64_t u64() { return get(8); }
  double f64() { return std::bit_cast<double>(u64()); }
  WorkKey key() { return WorkKey{u64()}; }

  std::uint64_t count() {
    const std::uint64_t value = u64();
    return require(value <= Evidence::kMaxCount, "an absurd count") ? value : 0;
  }
  std::size_t length(std::size_t most) {
    const std::size_t value = u32();
    return require(value <= std::min(most, rest_.size()), "an absurd count") ? value : 0;
  }
  std::string text() { return std::string(take(length(kMaxTextBytes))); }
  std::string name() {
    std::string value = text();
    require(!value.empty() && printable(value, kMaxNameLength) == value, "an unprintable name");
    return value;
  }

  bool require(bool condition, const char* otherwise) {
    if (!condition && complaint_ == nullptr) {
      complaint_ = otherwise;
      rest_ = {};
    }
    return complaint_ == nullptr;
  }
  bool at_end() const { return rest_.empty(); }
  const char* complaint() const { return complaint_; }

 private:
  std::string_view take(std::size_t bytes) {
    if (!require(bytes <= rest_.size(), "less than its counts promise")) return {};
    const std::string_view taken = rest_.substr(0, bytes);
    rest_.remove_prefix(bytes);
    return taken;
  }
  std::uint64_t get(std::size_t width) {
    std::uint64_t value = 0;
    const std::string_view digits = take(width);
    for (std::size_t i = 0; i < digits.size(); ++i) {
      value |= std::uint64_t{static_cast<unsigned char>(digits[i])} << (8 * i);
    }
    return value;
  }

  std::string_view rest_;
  const char* complaint_ = nullptr;
};

void write_columns(Writer& out, const std::vector<double>& values, std::size_t columns) {
  for (std::size_t i = 0; i < columns; ++i) out.f64(i < values.size() ? values[i] : NAN);
}

void write_work(Writer& out, const Evidence& evidence, WorkKey work, const WorkRecord& record) {
  out.u64(raw(work));
  out.text(record.label.kernel);
  out.u64(raw(record.label.family));
  out.u64(record.label.group_bytes);
  out.u32(record.label.builtin ? 1 : 0);
  out.u64(record.last_us);
  out.u64(record.samples);
  out.u32(record.beside.size());
  for (const auto& [neighbour, samples] : record.beside) {
    out.u64(raw(neighbour));
    out.u64(samples);
  }
  out.u32(record.mixes.size());
  for (const auto& [mix, readings] : record.mixes) {
    out.u32(mix.size());
    for (const MixEntry& entry : mix) {
      out.u64(raw(entry.work));
      out.u32(entry.slots);
    }
    out.u32(readings.size());
    for (const Reading& reading : readings) {
      out.u64(reading.at_us);
      out.u64(reading.samples);
      out.f64(reading.group_ms);
      out.f64(reading.busy_ms);
      write_columns(out, reading.context, evidence.contexts().size());
      write_columns(out, reading.watts, evidence.rails().size());
    }
  }
}

void write_device(Writer& out, const Evidence& evidence) {
  out.text(evidence.type().kind);
  out.text(evidence.type().model);
  out.u32(evidence.type().slots);
  for (const auto* names : {&evidence.contexts(), &evidence.rails()}) {
    out.u32(names->size());
    for (const std::string& name : *names) out.text(name);
  }
  out.u32(evidence.works().size());
  for (const auto& [work, record] : evidence.works()) write_work(out, evidence, work, record);
}

std::vector<std::string> read_names(Reader& in, std::size_t most) {
  std::vector<std::string> names(in.length(most));
  for (std::string& name : names) name = in.name();
  return names;
}

std::vector<double> read_columns(Reader& in, std::size_t columns) {
  std::vector<double> values(columns);
  for (double& value : values) value = in.f64();
  return values;
}

void read_work(Reader& in, Evidence& evidence) {
  const WorkKey work = in.key();
  // Braces evaluate in order.
  WorkRecord record{{in.name(), in.key(), in.u64(), in.u32() != 0}, in.count(), in.count()};
  for (std::size_t left = in.length(kMaxWorks); left > 0; --left) {
    const WorkKey neighbour = in.key();
    record.beside[neighbour] = in.count();
  }
  in.require(!evidence.works().contains(work), "one work twice");
  evidence.restore_work(work, std::move(record));
  for (std::size_t mixes = in.length(kMaxRows); mixes > 0; --mixes) {
    Mix mix(in.length(kMaxSlots));
    for (MixEntry& entry : mix) entry = {in.key(), in.u32()};
    for (std::size_t left = in.length(kMaxRows); left > 0; --left) {
      Reading reading{in.count(),
                      in.count(),
                      in.f64(),
                      in.f64(),
                      read_columns(in, evidence.contexts().size()),
                      read_columns(in, evidence.rails().size())};
      in.require(evidence.restore_reading(work, mix, std::move(reading)),
                 "an impossible measurement");
      in.require(evidence.rows() <= kMaxRows, "an absurd count");
    }
  }
}

Evidence read_device(Reader& in) {
  Evidence evidence{DeviceType{in.name(), in.text(), in.u32()}, read_names(in, kMaxContexts),
                    read_names(in, kMaxRails)};
  in.require(evidence.type().slots > 0 && evidence.type().slots <= kMaxSlots,
             "an absurd number of slots");
  for (std::size_t left = in.length(kMaxWorks); left > 0; --left) read_work(in, evidence);
  return evidence;
}

Result<std::string_view> body_of(std::string_view bytes) {
  if (bytes.empty()) return fail(COTENANT_INVALID, "is empty");
  if (!kMagic.starts_with(bytes.substr(0, kMagic.size()))) {
    return fail(COTENANT_INVALID, "is not a model file");
  }
  constexpr std::size_t kFrameBytes = kHeaderBytes + SHA256_DIGEST_SIZE;
  if (bytes.size() < kFrameBytes) return fail(COTENANT_INVALID, "is cut short");
  Reader header(bytes.substr(kMagic.size()));
  const std::uint32_t version = header.u32();
  const std::uint64_t body_bytes = header.u64();
  if (body_bytes > bytes.size() - kFrameBytes) return fail(COTENANT_INVALID, "is cut short");
  const std::size_t end = kHeaderBytes + body_bytes;
  if (version == 0 || checksum_of(bytes.substr(0, end)) != bytes.substr(end)) {
    return fail(COTENANT_INVALID, "does not match its checksum");
  }
  if (version > kModelFileVersion) {
    return fail(COTENANT_VERSION, "has version {}, and this release reads up to version {}",
                version, kModelFileVersion);
  }
  return bytes.substr(kHeaderBytes, body_bytes);
}

}  // namespace

std::string encode(std::span<const Evidence* const> devices) {
  Writer body;
  body.u32(devices.size());
  for (const Evidence* evidence : devices) write_device(body, *evidence);
  Writer file{std::string(kMagic)};
  file.bytes.reserve(kHeaderBytes + body.bytes.size() + SHA256_DIGEST_SIZE);
  file.u32(kModelFileVersion);
  file.u64(body.bytes.size());
  file.bytes += body.bytes;
  file.bytes += checksum_of(file.bytes);
  return std::move(file.bytes);
}

std::string encode(const Evidence& device) { return encode(std::array{&device}); }

Result<std::vector<Evidence>> decode(std::string_view bytes) {
  CT_ASSIGN(const std::string_view body, body_of(bytes));
  Reader in(body);
  std::vector<Evidence> devices;
  for (std::size_t left = in.length(kMaxDevices); left > 0; --left) {
    devices.push_back(read_device(in));
  }
  in.require(!devices.empty(), "no device");
  if (in.require(in.at_end(), "more than its counts promise")) return devices;
  return fail(COTENANT_INVALID, "holds {}", in.complaint());
}

}  // namespace ct::knowledge
