// An array has the bytes that its shape calls for, and can be saved and read back.
#include "formats/npy.hpp"
#include "fuzz.hpp"

using namespace ct;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto array = formats::parse_npy(fuzz::text_of(data, size));
  if (!fuzz::accepted(array)) return 0;
  std::uint64_t bytes = size_of(array->type);
  for (const std::uint64_t extent : array->shape) bytes *= extent;
  CT_ASSERT(bytes == array->data.size());

  const auto again =
      formats::parse_npy(formats::npy_header(array->type, array->shape) + array->data).value();
  CT_ASSERT(again.type == array->type && again.shape == array->shape && again.data == array->data);
  return 0;
}
