// A slot's room on the card for the host-resident arguments of the job in hand.
#pragma once

#include <array>
#include <cstdint>

#include "device/cuda/shipment.hpp"
#include "device/cuda/timeline.hpp"
#include "device/device.hpp"

namespace ct::cuda {

// The stream runs one chunk at a time, so all chunks use the same room on the card. On the host,
// each outstanding chunk has a lane of its own.
class Staging {
 public:
  static Result<Staging> create(const Card& card, std::uint64_t usual_bytes);

  // Returns how many groups of `work` a chunk has room for. Allocates only for a slot's first large
  // `inout` argument, or if one group and the constants do not fit the usual room.
  Result<std::uint64_t> bind(const Work& work);

  // Gathers a chunk's slices, and sets the addresses of resident arguments in `run`. It may take
  // long to pin memory, which should not count as the chunk's time.
  void pack(std::size_t lane, GroupRange groups, cotenant_run& run);

  // Whether the chunk that was just packed needs more than the mailbox.
  bool copies_much(std::size_t lane) const {
    return chunks_[lane].has_large_piece() || (!constants_sent_ && constants_.has_large_piece());
  }

  // Queues what must precede the kernel, and sets the other addresses. `run` must be the same one
  // for every chunk of a job.
  Result<void> send(const Route& route, std::size_t lane, cotenant_run& run);

  const Shipment& chunk(std::size_t lane) const { return chunks_[lane]; }

 private:
  struct Needs {
    std::uint64_t constant_bytes = 0;
    std::uint64_t group_bytes = 0;
    std::uint64_t group_inout_bytes = 0;
  };

  Needs survey(const Work& work);
  Result<void> make_room(const Needs& needs);

  const Card* card_ = nullptr;
  std::uint64_t usual_bytes_ = 0;
  Allocation room_;
  Nanos oversize_needed_at_{};
  std::array<Shipment, kDepth> chunks_;
  Shipment constants_;

  const Work* work_ = nullptr;
  std::uint64_t constant_bytes_ = 0;
  bool constants_sent_ = false;
};

}  // namespace ct::cuda
