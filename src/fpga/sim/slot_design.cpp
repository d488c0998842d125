#include "fpga/sim/slot_design.hpp"

#include "core/text.hpp"

namespace ct::fpga {

Result<std::unique_ptr<SlotDesign>> SlotDesign::open(const std::string& name, std::string_view code,
                                                     std::uint32_t seed,
                                                     const std::string& waveform) {
  const auto refuse = [&](std::string_view why) {
    return fail(COTENANT_KERNEL_FAILED,
                "the simulation of '{}' {}; add the kernel again from its Verilog", printable(name),
                why);
  };
  Result<os::Library> library = os::Library::open_copy("slot-design", code);
  if (!library && library.error().status != COTENANT_KERNEL_FAILED) return fail(library.error());
  if (!library) return refuse(fmt::format("does not load ({})", library.error().message));

  auto design = std::make_unique<SlotDesign>();
  const auto create = library->find<cotenant_slot_create_fn>("cotenant_slot_create");
  const auto destroy = library->find<cotenant_slot_destroy_fn>("cotenant_slot_destroy");
  design->tick_ = library->find<cotenant_slot_tick_fn>("cotenant_slot_tick");
  design->flip_ = library->find<cotenant_slot_flip_fn>("cotenant_slot_flip");
  if (create == nullptr || destroy == nullptr || design->tick_ == nullptr ||
      design->flip_ == nullptr)
    return refuse("lacks the functions of a slot");
  design->library_ = std::move(*library);
  design->state_ = {create(COTENANT_SLOT_ABI, seed, waveform.empty() ? nullptr : waveform.c_str()),
                    destroy};
  if (!design->state_) return refuse("was built for another release of cotenant");
  return design;
}

}  // namespace ct::fpga
