// Loads through an AXI HBICAP (PG349), whose data port a channel of XDMA feeds.
#include <algorithm>
#include <cstring>

#include "formats/quantity.hpp"
#include "fpga/boards/hardware/loader.hpp"
#include "fpga/boards/hardware/xdma.hpp"

namespace ct::fpga {
namespace {
namespace hbicap {

constexpr std::uint32_t kWords = 0x108;
constexpr std::uint32_t kControl = 0x10C;
constexpr std::uint32_t kStatus = 0x110;

constexpr std::uint32_t kClearAndReset = 0x0C;
constexpr std::uint32_t kAbort = 0x10;
constexpr std::uint32_t kDone = 0x01;

}  // namespace hbicap

class HbicapLoader final : public Loader {
 public:
  HbicapLoader(const Board& board, std::unique_ptr<Window> registers, std::unique_ptr<Mover> mover)
      : ranges_(board.hbicap),
        timeout_(board.timeouts.load),
        registers_(std::move(registers)),
        mover_(std::move(mover)) {}

  Result<Program> prepare(Loadable loadable) override {
    const auto words = std::make_shared<std::vector<std::uint32_t>>(loadable.words.size() / 4);
    std::memcpy(words->data(), loadable.words.data(), loadable.words.size());
    return [this, words] {
      Result<void> loaded = load(*words);
      // The configuration logic would take the next bitstream for the rest of this one.
      if (!loaded) registers_->write(hbicap::kControl, hbicap::kAbort);
      return loaded;
    };
  }

 private:
  Result<void> load(std::span<const std::uint32_t> words) {
    CT_TRY(registers_->write(hbicap::kControl, hbicap::kClearAndReset));
    CT_TRY(registers_->write(hbicap::kWords, static_cast<std::uint32_t>(words.size())));
    // A read waits for those writes, which the DMA might otherwise overtake.
    CT_TRY(is_done());
    // The port is a queue, at every address of its window.
    const auto most = static_cast<std::size_t>(
        std::min<std::uint64_t>(mover_->most_words(), ranges_.data.bytes / 4));
    for (std::size_t sent = 0; sent < words.size(); sent += most) {
      CT_TRY(mover_->send(ranges_.data.address,
                          words.subspan(sent, std::min(most, words.size() - sent))));
    }
    CT_ASSIGN(const bool done, wait_until(timeout_, [&] { return is_done(); }));
    if (done) return {};
    return fail(COTENANT_TIMEOUT, "the HBICAP had not taken the whole bitstream after {}",
                formats::format_duration(timeout_));
  }

  Result<bool> is_done() {
    CT_ASSIGN(const std::uint32_t status,
              read_answering(*registers_, hbicap::kStatus, ranges_.control));
    return (status & hbicap::kDone) != 0;
  }

  Board::Hbicap ranges_;
  Nanos timeout_;
  std::unique_ptr<Window> registers_;
  std::unique_ptr<Mover> mover_;
};

}  // namespace

Result<std::unique_ptr<Loader>> open_hbicap_loader(const Host& host, const Board& board,
                                                   const OpenWindow& open_window) {
  CT_ASSIGN(auto registers, open_window(board.hbicap.control));
  CT_ASSIGN(auto mover, open_xdma_sender(host, board, board.hbicap.channel));
  return std::make_unique<HbicapLoader>(board, std::move(registers), std::move(mover));
}

}  // namespace ct::fpga
