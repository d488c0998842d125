#include "scoring/predictions.hpp"

#include <array>
#include <charconv>

#include "formats/csv_text.hpp"

namespace ct::scoring {
namespace {

void append_cell(double value, std::string& text) {
  std::array<char, 32> digits;
  text += ',';
  text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
}

}  // namespace

using formats::text_cell;

PredictionsFormat::PredictionsFormat(const formats::ObservationSummary& file) {
  for (const std::string& kernel : file.kernels) kernels_.push_back(text_cell(kernel));
  if (file.names_devices()) {
    for (const std::string& device : file.devices) devices_.push_back(text_cell(device));
  }
  header_ = devices_.empty() ? "mix,kernel,group_ms" : "mix,device,kernel,group_ms";
  for (const std::string& rail : file.rails) header_ += ',' + text_cell(rail);
  // With a suffix, a bound would look like another rail.
  header_ += ",low_group_ms,high_group_ms";
  for (const std::string& rail : file.rails) {
    header_ += ',' + text_cell("low_" + rail) + ',' + text_cell("high_" + rail);
  }
  header_ += '\n';
}

void PredictionsFormat::append(const formats::ObservedMix& mix, std::span<const Estimate> estimates,
                               std::string& text) const {
  const std::size_t targets = estimates.size() / mix.rows.size();
  for (std::size_t row = 0; row < mix.rows.size(); ++row) {
    text.append(std::to_string(mix.number)).append(",");
    if (!devices_.empty()) text.append(devices_[mix.device]).append(",");
    text += kernels_[mix.kernels[row]];
    const std::span<const Estimate> own = estimates.subspan(row * targets, targets);
    for (const Estimate& estimate : own) append_cell(estimate.value, text);
    for (const Estimate& estimate : own) {
      append_cell(estimate.low, text);
      append_cell(estimate.high, text);
    }
    text += '\n';
  }
}

}  // namespace ct::scoring
