#include "device/cuda/shipment.hpp"

#include <algorithm>
#include <cstring>

#include "device/cuda/mover.hpp"

namespace ct::cuda {
namespace {

Result<void> queue_move(const Route& route, const Move& move) {
  if (move.total_bytes == 0) return {};
  constexpr std::uint32_t kThreads = 256;
  constexpr std::uint64_t kBlocksPerSm = 8;
  const std::uint64_t blocks = std::min((move.total_bytes / kMoveUnit + kThreads - 1) / kThreads,
                                        kBlocksPerSm * route.sm_count);
  return route.driver.run(route.mover, {static_cast<std::uint32_t>(blocks), 1, kThreads},
                          route.stream, move);
}

}  // namespace

Result<Shipment> Shipment::create(const Card& card) {
  Shipment shipment;
  shipment.card_ = &card;
  shipment.pieces_.reserve(kMaxArgs);
  CT_ASSIGN(shipment.mailbox_, Allocation::pinned(card, kMaxArgs * kMaxSmallBytes, "arguments"));
  return shipment;
}

Result<void> Shipment::reserve_bounce(std::uint64_t bytes) {
  if (bytes <= bounce_.bytes()) return {};
  release_bounce();
  CT_ASSIGN(bounce_, Allocation::pinned(*card_, bytes, "inout arguments"));
  return {};
}

void Shipment::add(std::size_t position, Access access, std::byte* host, std::uint64_t bytes) {
  const bool small = bytes <= kMaxSmallBytes;
  Zone zone = small ? small_in : large_read;
  if (access == Access::out) zone = small ? small_out : large_out;
  if (access == Access::inout && small) zone = small_inout;
  pieces_.push_back({position, host, bytes, zone, access == Access::inout && !small});
}

bool Shipment::has_large_piece() const {
  return std::ranges::any_of(pieces_, [](const Piece& piece) { return piece.zone >= large_out; });
}

void Shipment::arrange() {
  std::uint64_t offset = 0;
  std::uint64_t bounce_offset = 0;
  for (std::size_t zone = 0; zone < zone_count; ++zone) {
    zone_start_[zone] = offset;
    for (Piece& piece : pieces_) {
      if (piece.zone != zone) continue;
      piece.offset = offset;
      offset += aligned(piece.bytes);
      piece.bounce_offset = bounce_offset;
      if (piece.bounced) bounce_offset += piece.bytes;
    }
  }
  CT_ASSERT(bounce_offset <= bounce_.bytes());
}

Result<void> Shipment::send(const Route& route, Address base, cotenant_run& run) {
  base_ = base;
  arrange();
  for (const Piece& piece : pieces_) {
    run.args[piece.position].address = base + piece.offset;
    if (piece.zone == large_read) {
      CT_TRY(route.driver.check(
          route.driver.copy_up(base + piece.offset, piece.host, piece.bytes, route.stream),
          "copy to the GPU"));
    } else if (piece.zone < small_out) {
      std::memcpy(mailbox_.host() + piece.offset, piece.host, piece.bytes);
    }
  }
  return queue_move(route,
                    {base, mailbox_.address(), zone_start_[small_out], zone_start_[large_read]});
}

Result<void> Shipment::fetch(const Route& route) const {
  const std::uint64_t first = zone_start_[small_inout];
  const std::uint64_t bytes = zone_start_[large_out] - first;
  CT_TRY(queue_move(route, {mailbox_.address() + first, base_ + first, bytes, bytes}));
  for (const Piece& piece : pieces_) {
    if (piece.zone != large_out && !piece.bounced) continue;
    std::byte* to = piece.bounced ? bounce_.host() + piece.bounce_offset : piece.host;
    CT_TRY(route.driver.check(
        route.driver.copy_down(to, base_ + piece.offset, piece.bytes, route.stream),
        "copy from the GPU"));
  }
  return {};
}

void Shipment::commit() const {
  for (const Piece& piece : pieces_) {
    if (piece.bounced) {
      std::memcpy(piece.host, bounce_.host() + piece.bounce_offset, piece.bytes);
    } else if (piece.zone == small_inout || piece.zone == small_out) {
      std::memcpy(piece.host, mailbox_.host() + piece.offset, piece.bytes);
    }
  }
}

}  // namespace ct::cuda
