// Checks the rows of an observation file one by one. observations.hpp is the reader to use.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/predictor.hpp"
#include "core/result.hpp"
#include "formats/csv_reader.hpp"
#include "formats/observation_columns.hpp"

namespace ct::formats {

inline constexpr std::size_t kMaxObservedDevices = 64;

struct KernelSlots {
  std::uint32_t kernel = 0;  // an index of ObservationColumns::counts
  std::uint32_t slots = 0;

  bool operator==(const KernelSlots&) const = default;
};

struct ObservationRow {
  std::size_t line = 0;
  std::uint64_t mix = 0;
  std::size_t device = 0;
  std::uint32_t kernel = 0;
  std::uint32_t own_slots = 0;      // 0 if not given
  std::vector<KernelSlots> counts;  // those above 0, by kernel
  Observation observation;          // still without its mix
};

class ObservationRows {
 public:
  static Result<ObservationRows> open(const ByteSource& source);

  // False at the end.
  Result<bool> next(ObservationRow& row);
  Result<void> rewind() { return csv_.rewind(); }

  const CsvReader& csv() const { return csv_; }
  const ObservationColumns& columns() const { return columns_; }

  // The key of a kernel that has no variant and no size.
  WorkKey bare_key(std::uint32_t kernel) const { return bare_keys_[kernel]; }

  // These know the rows read so far. A kernel is spelt as one of its rows has it, or is empty.
  const std::vector<std::string>& devices() const { return devices_; }
  const std::vector<std::string>& spellings() const { return spellings_; }
  std::vector<std::string> notes() const;

 private:
  ObservationRows(CsvReader csv, ObservationColumns columns);

  Result<std::string_view> name(std::optional<std::size_t> column) const;
  Result<double> number(std::optional<std::size_t> column, const NumberRule& rule, double absent);
  Result<void> read_device(ObservationRow& row);
  Result<void> read_kernel(ObservationRow& row);
  Result<void> read_work(ObservationRow& row);
  Result<void> read_counts(ObservationRow& row);
  Result<void> read_measurements(Observation& observation);

  CsvReader csv_;
  ObservationColumns columns_;
  CsvRow cells_;
  std::vector<WorkKey> bare_keys_;
  std::vector<std::string> devices_;
  std::set<std::string> variants_;  // the first few
  std::vector<std::string> spellings_;
  std::string spelling_note_;
  std::string empty_count_note_;
};

}  // namespace ct::formats
