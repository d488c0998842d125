#include "fpga/boards/hardware/reconfigurer.hpp"

#include "fpga/bitstream/bitstream.hpp"
#include "os/file.hpp"

namespace ct::fpga {
namespace {

struct StagedForBoard final : Reconfiguration::Staged {
  SlotIndex slot = 0;
  Loader::Program program;
};

Result<Loadable> check_partial(const Design& design, SlotIndex slot, const std::string& part) {
  CT_ASSIGN(Bitstream bitstream, read_bitstream(design.bitstreams.at(slot)));
  // An image keeps only this of the header.
  if (!bitstream.header && !design.part.empty()) bitstream.header = BitHeader{.part = design.part};
  CT_TRY(check_part(bitstream, part));
  if (bitstream.is_partial() == false) {
    return fail(COTENANT_INVALID,
                "it is a full bitstream, which would replace the shell; give the slot's partial");
  }
  return Loadable{to_bin(bitstream, ByteOrder::swapped), slot, bitstream.packets.encrypted};
}

Result<Loadable> check_static(std::string_view file, const Board& board) {
  CT_ASSIGN(const Bitstream bitstream, read_bitstream(file));
  CT_TRY(check_part(bitstream, board.part));
  const bool through_pcie = board.loading == Board::Loading::hbicap;
  if (bitstream.is_partial() == !through_pcie) {
    return fail(COTENANT_INVALID, "{}",
                through_pcie ? "it is a full bitstream, which would end the PCIe link that carries "
                               "it; program it by JTAG or from flash instead"
                             : "it is a partial bitstream; name the full one");
  }
  return Loadable{to_bin(bitstream, ByteOrder::swapped), std::nullopt, bitstream.packets.encrypted};
}

}  // namespace

Result<Loadable> read_static_bitstream(const Board& board) {
  CT_ASSIGN(const std::string file, os::read_file(board.static_bitstream, kMaxBitstreamBytes));
  return check_static(file, board).map_error([&](const Error& error) {
    return Error{error.status, fmt::format("{}: {}", board.static_bitstream, error.message)};
  });
}

Result<std::unique_ptr<Reconfiguration::Staged>> Reconfigurer::stage(const Design& design,
                                                                     SlotIndex slot) {
  if (slot >= slots_)
    return fail(COTENANT_INVALID, "there is no slot {}; the shell has {}", slot, slots_);
  if (!design.bitstreams.contains(slot)) {
    return fail(COTENANT_NOT_FOUND,
                "kernel '{}' has no bitstream for slot {}; add it again with a partial for each "
                "slot",
                design.name, slot);
  }
  Result<Loadable> loadable = check_partial(design, slot, part_);
  if (!loadable) {
    return fail(loadable.error().status, "the bitstream of kernel '{}' for slot {}: {}",
                design.name, slot, loadable.error().message);
  }
  auto staged = std::make_unique<StagedForBoard>();
  staged->slot = slot;
  CT_ASSIGN(staged->program, loader_->prepare(std::move(*loadable)));
  return staged;
}

Result<void> Reconfigurer::load(SlotIndex slot, const Staged& staged) {
  const auto& ours = dynamic_cast<const StagedForBoard&>(staged);
  if (ours.slot != slot) {
    return fail(COTENANT_INVALID, "a bitstream for slot {} cannot go into slot {}", ours.slot,
                slot);
  }
  const std::lock_guard lock(loading_);
  CT_TRY(traffic_.check());
  if (!gates_.has(std::nullopt)) return load_behind_own_gates(slot, ours.program);
  traffic_.pause();
  Result<void> loaded = load_behind_shared_gates(slot, ours.program);
  traffic_.resume();
  return loaded;
}

Result<void> Reconfigurer::load_behind_own_gates(SlotIndex slot, const Loader::Program& program) {
  const Result<void> loaded =
      gates_.isolate(slot).and_then(program).and_then([&] { return gates_.connect(slot); });
  if (loaded) return {};
  return fail(loaded.error().status, "loading slot {} failed: {}", slot, loaded.error().message);
}

// A slot's own gates are taken to be in the static design, before the shared ones.
Result<void> Reconfigurer::load_behind_shared_gates(SlotIndex slot,
                                                    const Loader::Program& program) {
  const auto lose = [&](const Error& error) {
    return traffic_.lose(error.message + "; the gates in front of all slots stay closed");
  };
  if (const Result<void> closed = gates_.isolate(std::nullopt); !closed)
    return lose(closed.error());
  Result<void> loaded = load_behind_own_gates(slot, program);
  if (!loaded && !gates_.has(slot)) return lose(loaded.error());
  if (const Result<void> opened = gates_.connect(std::nullopt); !opened)
    return lose(opened.error());
  return loaded;
}

}  // namespace ct::fpga
