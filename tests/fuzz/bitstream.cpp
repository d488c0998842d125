// A line with the name of a part, and then a bitstream.
#include "fpga/bitstream/bitstream.hpp"

#include "fuzz.hpp"

using namespace ct;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::string_view file = fuzz::text_of(data, size);
  const std::string_view part = take_until(file, '\n');
  const auto bitstream = fpga::read_bitstream(file);
  if (!fuzz::accepted(bitstream)) return 0;
  fuzz::check_notes(bitstream->warnings());
  fuzz::accepted(fpga::check_part(*bitstream, part));

  const std::string swapped = fpga::to_bin(*bitstream, fpga::ByteOrder::swapped);
  const auto again = fpga::read_bitstream(swapped);
  // Without its header, a partial image may lose some padding.
  CT_ASSERT(!again ||
            (again->packets.idcodes == bitstream->packets.idcodes &&
             (bitstream->header || fpga::to_bin(*again, fpga::ByteOrder::swapped) == swapped)));
  return 0;
}
