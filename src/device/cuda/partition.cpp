#include "device/cuda/partition.hpp"

#include <algorithm>

namespace ct::cuda {
namespace {

constexpr std::uint32_t kMaxDefaultSlots = 8;
constexpr std::uint32_t kMinDefaultSms = 8;

// The largest equal parts of which there are `slots`; empty if the card has no such split.
std::vector<SmResource> divide(const Driver& driver, const SmResource& all, std::uint32_t slots) {
  for (unsigned sms = all.sm_count / slots; sms > 0; --sms) {
    // Keeping clusters of SMs together wastes some: an H100 may then give fewer than 8 parts of 16.
    // Kernels here launch no clusters, so size matters more.
    for (const unsigned flags : {0U, kSplitIgnoreCoscheduling}) {
      std::vector<SmResource> parts(slots);
      SmResource rest{};
      unsigned count = slots;
      const Code code = driver.split(parts.data(), &count, &all, &rest, flags, sms);
      if (code == kSuccess && count == slots) return parts;
    }
  }
  return {};
}

Result<Partition> make_partition(const Card& card, SmResource& part) {
  constexpr std::string_view action = "create a green context";
  const Driver& driver = card.driver;
  Partition partition{.sm_count = part.sm_count};
  DescriptorHandle descriptor = nullptr;
  CT_TRY(driver.check(driver.describe(&descriptor, &part, 1), action));
  GreenHandle green = nullptr;
  CT_TRY(driver.check(driver.green_create(&green, descriptor, card.device, kGreenDefaultStream),
                      action));
  partition.green = {green, {driver.green_destroy}};
  CT_TRY(driver.check(driver.green_context(&partition.context, green), action));
  StreamHandle stream = nullptr;
  CT_TRY(driver.check(driver.green_stream_create(&stream, green, kStreamNonBlocking, 0), action));
  partition.stream = {stream, {driver.stream_destroy}};
  return partition;
}

Result<Split> whole_card(const Card& card, std::string_view why) {
  CT_ASSIGN(const int sm_count, card.attribute(kAttributeSmCount));
  Partition partition{.sm_count = static_cast<std::uint32_t>(sm_count), .context = card.primary};
  CT_ASSIGN(partition.stream, card.create_stream());
  Split split{.description = fmt::format("the whole card, {} SMs{}", sm_count, why)};
  split.partitions.push_back(std::move(partition));
  return split;
}

}  // namespace

Result<Split> split_card(const Card& card, std::uint32_t slots) {
  const Driver& driver = card.driver;
  const Current current = card.enter();
  SmResource all{};
  if (!driver.has_green_contexts ||
      driver.device_resource(card.device, &all, kResourceSms) != kSuccess) {
    return whole_card(card, " (no green contexts: they need a driver for CUDA 12.5 or later)");
  }
  const std::uint32_t wanted =
      slots != 0 ? slots : std::clamp(all.sm_count / kMinDefaultSms, 1U, kMaxDefaultSlots);
  if (wanted == 1) return whole_card(card, "");

  std::vector<SmResource> parts = divide(driver, all, wanted);
  if (parts.empty()) {
    if (slots == 0) return whole_card(card, " (the driver would not split it)");
    return fail(COTENANT_LIMIT, "the GPU's {} SMs do not split into {} slots; ask for fewer",
                all.sm_count, slots);
  }
  Split split{.description = fmt::format("{} SMs in a green context", parts[0].sm_count)};
  for (SmResource& part : parts) {
    CT_ASSIGN(Partition partition, make_partition(card, part));
    split.partitions.push_back(std::move(partition));
  }
  return split;
}

}  // namespace ct::cuda
