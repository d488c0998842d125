// An observation file that opens reads to its end, and gives sound mixes.
#include <cmath>

#include "formats/observations.hpp"
#include "fuzz.hpp"

using namespace ct;

namespace {

void check_observation(const Observation& row) {
  const auto entries_of = [&](WorkKey work) {
    return std::ranges::count(row.mix, work, &MixEntry::work);
  };
  CT_ASSERT(entries_of(row.work) == 1);
  for (const MixEntry& entry : row.mix) CT_ASSERT(entry.slots > 0 && entries_of(entry.work) == 1);
  CT_ASSERT(std::isfinite(row.group_ms) && row.group_ms > 0);
  for (const double value : row.context) CT_ASSERT(!std::isinf(value));
  for (const double watts : row.watts) CT_ASSERT(std::isnan(watts) || watts > 0);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  auto reader = formats::ObservationReader::open(formats::source_of(fuzz::text_of(data, size)));
  if (!fuzz::accepted(reader)) return 0;
  const formats::ObservationSummary& summary = reader->summary();
  fuzz::check_notes(summary.notes);
  std::uint64_t rows = 0;
  std::uint64_t mixes = 0;
  for (formats::ObservedMix mix; reader->next(mix).value();) {
    CT_ASSERT(mix.device < summary.devices.size());
    for (const std::uint32_t kernel : mix.kernels) CT_ASSERT(kernel < summary.kernels.size());
    for (const Observation& row : mix.rows) check_observation(row);
    rows += mix.rows.size();
    mixes += mix.continues ? 0 : 1;
  }
  CT_ASSERT(rows == summary.rows && mixes == summary.mixes);
  return 0;
}
