// What a Verilog source declares makes an image that reads back the same.
#include "fpga/verilog/declared.hpp"
#include "fuzz.hpp"

using namespace ct;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto parsed = fpga::parse_declared(fuzz::text_of(data, size));
  if (!fuzz::accepted(parsed)) return 0;
  if (const std::optional<fpga::DeclaredKernel>& declared = *parsed) {
    CT_ASSERT(is_identifier(declared->kernel.top));
    CT_ASSERT(fpga::parse_image(fpga::to_image(declared->design)).value() == declared->design);
  }
  return 0;
}
