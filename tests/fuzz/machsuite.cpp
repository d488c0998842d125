// Three parts: a kernel's name, its input.data and its check.data.
#include "fuzz.hpp"
#include "samples/samples.hpp"

using namespace ct;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::string_view text = fuzz::text_of(data, size);
  const std::string_view kernel = fuzz::take_part(text);
  const std::string_view input = fuzz::take_part(text);
  fuzz::accepted(samples::parse_machsuite(kernel, input, text));
  return 0;
}
