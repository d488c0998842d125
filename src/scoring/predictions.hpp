// The CSV file of what was predicted for each row.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "formats/observations.hpp"
#include "learn/model.hpp"

namespace ct::scoring {

class PredictionsFormat {
 public:
  explicit PredictionsFormat(const formats::ObservationSummary& file);

  const std::string& header() const { return header_; }

  // `estimates` are as Scorer gives them. Numbers read back exactly.
  void append(const formats::ObservedMix& mix, std::span<const Estimate> estimates,
              std::string& text) const;

 private:
  std::string header_;
  std::vector<std::string> kernels_;  // as cells
  std::vector<std::string> devices_;  // empty if the file names none
};

}  // namespace ct::scoring
