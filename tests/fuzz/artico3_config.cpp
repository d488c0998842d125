// An ARTICo³ project's build.cfg.
#include "artico3/code.hpp"
#include "artico3/project/config.hpp"
#include "fuzz.hpp"

using namespace ct;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto config = artico3::parse_config(fuzz::text_of(data, size));
  if (!fuzz::accepted(config)) return 0;
  fuzz::check_notes(config->notes);
  for (const artico3::KernelConfig& kernel : config->kernels) {
    CT_ASSERT(is_identifier(kernel.name));
    CT_ASSERT(artico3::shape_of(kernel.bytes, kernel.banks, kernel.registers).has_value());
  }
  return 0;
}
