// Observation files of any length, mix by mix. docs/files.md describes them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/predictor.hpp"
#include "core/result.hpp"
#include "formats/encoding.hpp"
#include "formats/observation_rows.hpp"

namespace ct::formats {

inline constexpr std::uint64_t kMaxObservationRows = 1'000'000'000;

// A mix's rows times its kernels, variants and sizes: each row has its own copy of the mix.
inline constexpr std::size_t kMaxMixEntries = 500'000;

// For the rows that wait for the rest of their mixes.
inline constexpr std::size_t kMaxWaitingBytes = std::size_t{24} << 20U;

struct ObservationSummary {
  std::uint64_t rows = 0;
  std::uint64_t mixes = 0;
  std::vector<std::string> kernels;   // one for each n_ column, sorted
  std::vector<std::string> contexts;  // such as "x_load"
  std::vector<std::string> rails;     // such as "watts" or "watts_fabric"
  std::vector<std::string> devices;   // in order of appearance; only "" if the file names none
  std::vector<std::string> notes;     // for the user: what was skipped, ignored or assumed

  bool names_devices() const { return devices.size() > 1 || !devices[0].empty(); }
};

// Consecutive rows that were measured together.
struct ObservedMix {
  std::uint64_t number = 0;
  std::size_t device = 0;
  std::vector<Observation> rows;
  std::vector<std::uint32_t> kernels;  // of each row

  // Whether the mix has more rows further down, after those of other mixes.
  bool continues = false;
};

// Roughly the memory that it takes.
std::size_t bytes_of(const Observation& observation);

class ObservationReader {
 public:
  using Progress = std::function<void(std::uint64_t bytes_read)>;

  // Checks the whole file first, so `next` fails only if it changes or cannot be read again.
  static Result<ObservationReader> open(const ByteSource& source, const Progress& progress = {});

  const ObservationSummary& summary() const { return summary_; }

  // In file order; false at the end. Reuses the memory of `mix`.
  Result<bool> next(ObservedMix& mix);

 private:
  explicit ObservationReader(ObservationRows rows) : rows_(std::move(rows)) {}

  Result<void> check_all(const Progress& progress);
  Result<void> check_waiting();
  void summarise();
  Result<void> restart();
  Result<std::span<ObservationRow>> next_run();
  Result<void> check_member(const ObservationRow& row, std::size_t index);
  void fill_mixes(std::span<ObservationRow> run);

  ObservationRows rows_;
  ObservationSummary summary_;
  std::vector<bool> continued_;  // by run

  // Who a neighbour without a row is taken for, by device and kernel: the one work of that kernel
  // that has had rows so far, or the bare kernel once there are several.
  std::map<std::pair<std::size_t, std::uint32_t>, WorkKey> usual_works_;

  std::vector<ObservationRow> run_;
  std::vector<WorkKey> run_works_;
  std::size_t ahead_ = 0;  // the index in `run_` of the next run's first row; 0 if none was read
  std::size_t runs_read_ = 0;
  std::uint64_t rows_left_ = kMaxObservationRows + 1;
};

}  // namespace ct::formats
