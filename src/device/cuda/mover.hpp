// The kernel that moves small arguments between pinned host memory and the card.
//
// All slots share the copy engines, where four bytes can wait behind a neighbour's megabytes. The
// mover runs on the slot's own SMs instead. Letting a tenant's kernel address host memory directly
// would save its launch, but every load and atomic of every thread would then cross the bus.
#pragma once

#include <cstdint>

#include "device/cuda/driver.hpp"

namespace ct::cuda {

// The mover's parameter. Addresses and sizes are multiples of kMoveUnit.
struct Move {
  Address to;
  Address from;
  std::uint64_t copied_bytes;
  std::uint64_t total_bytes;  // those after the copied ones are zeroed
};

inline constexpr std::uint64_t kMoveUnit = 16;
inline constexpr const char* kMoverSymbol = "cotenant_move";

// Written as PTX so that it needs no compiler but the driver's.
inline constexpr const char* kMoverPtx = R"(
.version 6.3
.target sm_52
.address_size 64

.visible .entry cotenant_move(.param .align 8 .b8 move[32]) {
  .reg .pred %done, %copy;
  .reg .b32 %block, %blocks, %thread, %threads, %w<4>;
  .reg .b64 %to, %from, %copied, %total, %at, %step, %address;

  ld.param.u64 %to, [move];
  ld.param.u64 %from, [move+8];
  ld.param.u64 %copied, [move+16];
  ld.param.u64 %total, [move+24];
  cvta.to.global.u64 %to, %to;
  cvta.to.global.u64 %from, %from;
  mov.u32 %block, %ctaid.x;
  mov.u32 %blocks, %nctaid.x;
  mov.u32 %thread, %tid.x;
  mov.u32 %threads, %ntid.x;
  mad.lo.u32 %thread, %block, %threads, %thread;
  mul.lo.u32 %threads, %blocks, %threads;
  mul.wide.u32 %at, %thread, 16;
  mul.wide.u32 %step, %threads, 16;
NEXT:
  setp.ge.u64 %done, %at, %total;
  @%done ret;
  mov.b32 %w0, 0;
  mov.b32 %w1, 0;
  mov.b32 %w2, 0;
  mov.b32 %w3, 0;
  setp.lt.u64 %copy, %at, %copied;
  add.u64 %address, %from, %at;
  @%copy ld.volatile.global.v4.u32 {%w0, %w1, %w2, %w3}, [%address];
  add.u64 %address, %to, %at;
  st.global.v4.u32 [%address], {%w0, %w1, %w2, %w3};
  add.u64 %at, %at, %step;
  bra NEXT;
}
)";

}  // namespace ct::cuda
