// Finds a mapping's columns in a file, and completes the mapping from the header.
#pragma once

#include <string>
#include <vector>

#include "formats/csv_reader.hpp"
#include "workloads/mapping.hpp"

namespace ct::workloads {

// A field that is not mapped takes the column of its own name, and a time the unit in its column's
// name. Afterwards the mapping has an arrival and one kind of size. Errors list the file's columns.
Result<formats::CsvReader> open_mapped(const formats::ByteSource& source, Mapping& mapping,
                                       std::vector<std::string>& notes);

}  // namespace ct::workloads
