#include "trace/sample_log.hpp"

#include <bit>
#include <cmath>

namespace ct::trace {

std::uint64_t SampleLog::Line::holding_at(Nanos time) const {
  std::uint64_t low = samples.first();
  for (std::uint64_t high = samples.next(); high - low > 1;) {
    const std::uint64_t middle = low + (high - low) / 2;
    (samples[middle].at <= time ? low : high) = middle;
  }
  return low;
}

void SampleLog::resize(std::size_t bytes) {
  bytes_ = bytes;
  // In powers of two, so that a new series seldom moves the others.
  const std::size_t each = bytes / sizeof(Sample) / std::bit_ceil(lines_.size());
  for (Line& line : lines_) line.samples.resize(each);
}

void SampleLog::add(Quantity quantity, std::string_view name, Sample sample) {
  if (!std::isfinite(sample.value)) sample.value = NAN;
  const auto line = std::ranges::find_if(
      lines_, [&](const Line& known) { return known.quantity == quantity && known.name == name; });
  if (line == lines_.end()) {
    if (lines_.size() == kMaxSeries) return;
    lines_.push_back({quantity, std::string(name), Ring<Sample>(1)});
    lines_.back().samples.push(sample);
    resize(bytes_);
    return;
  }
  Sample& last = line->samples[line->samples.next() - 1];
  if (sample.value == last.value || (std::isnan(sample.value) && std::isnan(last.value))) return;
  if (sample.at <= last.at) {
    last.value = sample.value;
  } else {
    line->samples.push(sample);
  }
}

}  // namespace ct::trace
