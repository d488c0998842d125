// Writes observation files, which observations.hpp reads back.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace ct::formats {

// Any text will do: names are made printable and distinct, and cannot act as formulas.
struct ObservationNames {
  std::vector<std::string> kernels;   // "triad" gives n_triad; the reader takes 4,000
  std::vector<std::string> contexts;  // "load" gives x_load
  std::vector<std::string> rails;     // "" gives watts, and "fabric" watts_fabric
};

// The records of one mix follow each other, and have equal `slots`.
struct ObservationRecord {
  std::uint64_t mix = 0;
  std::string device;
  std::size_t kernel = 0;  // an index into the names
  std::string variant;
  double group_size = 0;  // 0 if unknown

  // By kernel, over all its variants and sizes; 0 beyond the end. Not 0 for `kernel`.
  std::vector<std::uint32_t> slots;
  std::uint32_t own_slots = 0;  // the part that this variant and size holds; 0 for all

  // An entry that is NaN, or beyond the end, was not measured.
  std::vector<double> context;
  std::vector<double> watts;
  double group_ms = 0;  // above 0
};

// An optional column that no record needs is left out.
std::string write_observations(const ObservationNames& names,
                               std::span<const ObservationRecord> records);

}  // namespace ct::formats
