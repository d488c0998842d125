// Carrying host-resident arguments to the card and back.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/signature.hpp"
#include "device/cuda/card.hpp"

namespace ct::cuda {

// A slot's stream, and what it takes to run the mover there.
struct Route {
  const Driver& driver;
  StreamHandle stream;
  FunctionHandle mover;
  std::uint32_t sm_count;
};

// Arguments that travel together: a chunk's slices, or a job's constants. Small ones are packed
// into a pinned mailbox, which one launch of the mover carries each way. Large ones go by DMA.
// It is reused, so that a chunk allocates nothing.
class Shipment {
 public:
  static constexpr std::uint64_t kMaxSmallBytes = std::uint64_t{16} << 10U;

  static Result<Shipment> create(const Card& card);

  // Makes room for this many bytes of large `inout` arguments, which wait in pinned memory until
  // `commit` so that a fault leaves the originals as they were.
  Result<void> reserve_bounce(std::uint64_t bytes);
  std::uint64_t bounce_bytes() const { return bounce_.bytes(); }
  void release_bounce() { bounce_ = {}; }

  void clear() { pieces_.clear(); }
  void add(std::size_t position, Access access, std::byte* host, std::uint64_t bytes);

  bool has_large_piece() const;

  // Places the pieces on the card from `base`, each aligned, and sets their addresses in `run`.
  // Queues the inputs' copies and zeroes the outputs, where an earlier job's data lies.
  Result<void> send(const Route& route, Address base, cotenant_run& run);

  // Queues the outputs' copies.
  Result<void> fetch(const Route& route) const;

  // Once those have finished: puts in place the outputs that did not go there directly.
  void commit() const;

 private:
  // In their order on the card, which makes one run each of what the mover copies in, what it
  // zeroes and what it copies back. The mailbox mirrors the first three.
  enum Zone : std::uint8_t { small_in, small_inout, small_out, large_out, large_read, zone_count };

  struct Piece {
    std::size_t position;
    std::byte* host;
    std::uint64_t bytes;
    Zone zone;
    bool bounced;
    std::uint64_t offset = 0;
    std::uint64_t bounce_offset = 0;
  };

  void arrange();

  const Card* card_ = nullptr;
  Allocation mailbox_;
  Allocation bounce_;
  std::vector<Piece> pieces_;
  std::array<std::uint64_t, zone_count> zone_start_{};
  Address base_ = 0;
};

}  // namespace ct::cuda
