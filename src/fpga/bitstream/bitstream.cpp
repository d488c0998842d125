#include "fpga/bitstream/bitstream.hpp"

namespace ct::fpga {

Result<std::string> to_loadable(std::string_view, std::string_view) {
  return fail(COTENANT_NOT_FOUND, "not written yet");
}

}  // namespace ct::fpga
