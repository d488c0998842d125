// A model file that is read can be saved again, and then stays the same.
#include "knowledge/model_file.hpp"
#include "fuzz.hpp"
#include "knowledge/testing/sealed.hpp"

using namespace ct;

namespace {

using knowledge::testing::kBodyOffset;

constexpr std::size_t kFrameBytes = kBodyOffset + SHA256_DIGEST_SIZE;

// With the right length and checksum, which no mutation would hit.
std::string with_sound_frame(std::string file) {
  const std::uint64_t body_bytes = file.size() - kFrameBytes;
  for (std::size_t i = 0; i < 8; ++i)
    file[kBodyOffset - 8 + i] = static_cast<char>(body_bytes >> (8 * i));
  return knowledge::testing::sealed_again(std::move(file));
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes = fuzz::text_of(data, size);
  fuzz::accepted(knowledge::decode(bytes));
  if (size < kFrameBytes) return 0;
  const auto devices = knowledge::decode(with_sound_frame(std::string(bytes)));
  if (!fuzz::accepted(devices)) return 0;
  for (const knowledge::Evidence& device : *devices) {
    CT_ASSERT(device.in_time_order().size() == device.rows());
    const std::string saved = knowledge::encode(device);
    CT_ASSERT(knowledge::encode(knowledge::decode(saved).value().at(0)) == saved);

    // As an import does.
    knowledge::Evidence merged(device.type(), {"load"}, {});
    merged.merge(device);
    CT_ASSERT(knowledge::decode(knowledge::encode(merged)));
  }
  return 0;
}
