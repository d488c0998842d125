#include "fpga/boards/hardware/board_fabric.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include "fpga/boards/hardware/artico3_driver.hpp"
#include "fpga/boards/hardware/manager.hpp"
#include "fpga/boards/hardware/reconfigurer.hpp"
#include "fpga/boards/hardware/uio.hpp"
#include "fpga/boards/hardware/xdma.hpp"
#include "fpga/contract.hpp"
#include "os/clock.hpp"
#include "os/fd.hpp"

namespace ct::fpga {
namespace {

// On what stands for the board itself, so that it holds whatever the board file or the user. It
// waits a little for a worker that is just ending.
Result<os::Fd> lock_board(const Host& host, const Board& board) {
  CT_ASSIGN(const std::string path, board.access == Board::Access::xdma
                                        ? find_xdma_node(host, board, "user")
                                        : find_manager(host, board.manager));
  os::Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return failed_call("open", path, errno);
  const auto take = [&]() -> Result<bool> {
    if (::flock(file.get(), LOCK_EX | LOCK_NB) == 0) return true;
    if (errno == EWOULDBLOCK) return false;
    return failed_call("lock", path, errno);
  };
  CT_ASSIGN(const bool taken, wait_until(board.timeouts.lock, take));
  if (taken) return file;
  return fail(COTENANT_DENIED,
              "another daemon drives it, or this one was given it twice: {} is locked; `lslocks` "
              "names the process",
              path);
}

Result<Transport> open_transport(const Host& host, const Board& board) {
  const Board::Access access = choose_access(host, board);
  if (access == Board::Access::xdma) return open_xdma(host, board);
  return access == Board::Access::uio ? open_uio(host, board) : open_artico3_driver(host, board);
}

Result<void> load_static(Loader& loader, Loadable design) {
  const Result<void> loaded =
      loader.prepare(std::move(design)).and_then([](const auto& program) { return program(); });
  if (loaded) return {};
  return fail(loaded.error().status, "loading the static design failed: {}",
              loaded.error().message);
}

// Makes sure that there is a shell to address, and returns the loader for its slots.
Result<std::unique_ptr<Loader>> bring_up_zynq(const Host& host, const Board& board,
                                              std::optional<Loadable> design) {
  CT_ASSIGN(auto loader, board.loading == Board::Loading::overlay
                             ? open_overlay_loader(host, board)
                             : open_manager_loader(host, board));
  CT_TRY(design ? load_static(*loader, std::move(*design))
                : find_manager(host, board.manager).and_then(check_holds_a_design));
  return loader;
}

// The same for a card, whose `static` is the region that holds the shell.
Result<std::unique_ptr<Loader>> bring_up_card(const Host& host, const Board& board,
                                              std::optional<Loadable> design,
                                              const Transport& transport, Gates& gates) {
  CT_ASSIGN(auto loader, open_hbicap_loader(host, board, transport.open_window));
  if (!design) return loader;
  CT_TRY(gates.isolate(std::nullopt));
  CT_TRY(load_static(*loader, std::move(*design)));
  return loader;
}

Result<void> open_shared_gates(Gates& gates, bool freshly_loaded) {
  if (freshly_loaded) return gates.connect(std::nullopt);
  CT_ASSIGN(const bool closed, gates.any_is_closed(std::nullopt));
  if (!closed) return {};
  return fail(COTENANT_SYSTEM,
              "the gates in front of all slots are closed, as a failed load leaves them; load the "
              "static design again, or name it as `static` in the board file");
}

Result<std::uint32_t> count_slots(Registers& registers, const Board& board) {
  CT_ASSIGN(const std::uint32_t slots, registers.read(control::kSlotCount));
  if (slots == 0 || slots > kMaxFabricSlots) {
    return fail(COTENANT_NOT_FOUND,
                "there is no shell at {:#x}, where the count of slots reads {:#x}; check "
                "windows.control and the static design",
                board.control.address, slots);
  }
  for (const Gate& gate : board.gates) {
    if (gate.slot < slots) continue;
    return fail(COTENANT_INVALID, "the board file has a gate for slot {}, and the shell has {}",
                *gate.slot, slots);
  }
  if (board.loading == Board::Loading::overlay && board.overlay.regions.size() != slots) {
    return fail(COTENANT_INVALID, "overlay.regions names {}, and the shell has {} slots",
                board.overlay.regions.size(), slots);
  }
  return slots;
}

class BoardFabric final : public Fabric {
 public:
  Result<void> open(const Host& host, const Board& board) {
    const bool has_static = !board.static_bitstream.empty();
    std::optional<Loadable> design;
    if (has_static) {
      CT_ASSIGN(design, read_static_bitstream(board));
    }
    CT_ASSIGN(lock_, lock_board(host, board));
    CT_ASSIGN(Transport transport, open_transport(host, board));
    CT_ASSIGN(Gates gates, Gates::open(board, transport.open_window));
    CT_TRY(open_optional_windows(board, transport.open_window));
    CT_ASSIGN(auto loader, board.loading == Board::Loading::hbicap
                               ? bring_up_card(host, board, std::move(design), transport, gates)
                               : bring_up_zynq(host, board, std::move(design)));
    CT_TRY(open_shared_gates(gates, has_static));
    registers_.emplace(transport, board.control, traffic_);
    dma_.emplace(std::move(transport.mover), board.data, traffic_);
    CT_ASSIGN(const std::uint32_t slots, count_slots(*registers_, board));
    reconfigurer_.emplace(board.part, slots, std::move(loader), std::move(gates), traffic_);
    info_ = {
        .model = fmt::format("{} ({}, through {})", board.name, board.part, transport.description),
        .clock_hz = board.clock_hz,
        .hang_timeout = board.timeouts.run};
    return {};
  }

  const FabricInfo& info() const override { return info_; }
  Registers& registers() override { return *registers_; }
  Dma& dma() override { return *dma_; }
  Reconfiguration& reconfiguration() override { return *reconfigurer_; }
  Nanos now() override { return os::now(); }
  Window* monitor_registers() override { return monitor_.get(); }
  Window* monitor_power() override { return monitor_power_.get(); }
  Window* monitor_events() override { return monitor_events_.get(); }
  Window* stream_switch() override { return stream_switch_.get(); }

 private:
  Result<void> open_optional_windows(const Board& board, const OpenWindow& open_window) {
    for (const auto& [range, window] : {std::pair{board.monitor, &monitor_},
                                        {board.monitor_power, &monitor_power_},
                                        {board.monitor_events, &monitor_events_},
                                        {board.stream_switch, &stream_switch_}}) {
      if (!range) continue;
      CT_ASSIGN(auto opened, open_window(*range));
      *window = std::make_unique<CheckedWindow>(std::move(opened), *range, traffic_);
    }
    return {};
  }

  os::Fd lock_;  // first, so that it is held until all else has gone
  FabricInfo info_;
  Traffic traffic_;
  std::optional<BoardRegisters> registers_;
  std::optional<BoardDma> dma_;
  std::optional<Reconfigurer> reconfigurer_;
  std::unique_ptr<Window> monitor_;
  std::unique_ptr<Window> monitor_power_;
  std::unique_ptr<Window> monitor_events_;
  std::unique_ptr<Window> stream_switch_;
};

}  // namespace

Board::Access choose_access(const Host& host, const Board& board) {
  if (board.access != Board::Access::automatic) return board.access;
  return find_artico3_node(host, board) ? Board::Access::artico3 : Board::Access::uio;
}

Result<void> check_holds_a_design(const std::string& manager_folder) {
  const Result<void> operating = check_operating(manager_folder);
  if (operating) return {};
  return fail(operating.error().status,
              "{}; load the static design, or name it as `static` in the board file",
              operating.error().message);
}

Result<std::unique_ptr<Fabric>> open_board(const Host& host, const Board& board) {
  auto fabric = std::make_unique<BoardFabric>();
  if (const Result<void> opened = fabric->open(host, board); !opened)
    return fail(opened.error().status, "board {}: {}", board.name, opened.error().message);
  return fabric;
}

}  // namespace ct::fpga
