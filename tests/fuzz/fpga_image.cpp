// An image that is accepted fits a slot, and can be written again.
#include "fpga/contract.hpp"
#include "fpga/design.hpp"
#include "fuzz.hpp"

using namespace ct;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto design = fpga::parse_image(fuzz::text_of(data, size));
  if (!fuzz::accepted(design)) return 0;
  CT_ASSERT(design->words() <= fpga::kMaxSlotWords);
  CT_ASSERT(fpga::parse_image(fpga::to_image(*design)) == *design);
  return 0;
}
