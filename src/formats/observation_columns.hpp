// What the columns of an observation file mean.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.hpp"
#include "formats/csv_header.hpp"

namespace ct::formats {

// One of the columns that share a prefix.
struct SeriesColumn {
  std::size_t column = 0;
  std::string name;  // what follows the prefix

  // The same however the header is typed, unless only that tells two names apart.
  std::string key;
};

class ObservationColumns {
 public:
  static Result<ObservationColumns> read(const CsvHeader& header);

  // The index in `counts` of the kernel that a cell names. The error does not name the line.
  Result<std::size_t> find_kernel(std::string_view name) const;

  std::size_t mix = 0;
  std::size_t kernel = 0;
  std::size_t group_ms = 0;
  std::optional<std::size_t> device;
  std::optional<std::size_t> variant;
  std::optional<std::size_t> group_size;
  std::optional<std::size_t> own_slots;
  std::vector<SeriesColumn> counts;    // by key
  std::vector<SeriesColumn> contexts;  // by key
  std::vector<SeriesColumn> rails;     // as in the file
  std::vector<std::string> notes;

 private:
  // Indices in `counts`.
  std::map<std::string, std::size_t, std::less<>> by_name_;
  std::multimap<std::string, std::size_t> by_key_;
};

}  // namespace ct::formats
