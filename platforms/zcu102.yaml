# The Zynq UltraScale+ ZCU102 with ARTICo3 slots. It is modelled, not measured.
# "Published" figures are those of Encinas's thesis (2025). It shows kernels' times only in plots, so
# ours are assumed. They are chosen so that, as it reports for the ZCU102, eight accelerators slow a
# kernel about 3 times on average, and the shortest about 5 times.
version: 1
name: zcu102
notes:
  - published are the 8 slots, 3.567 ms per MB of reconfiguration, and about 23 W under load
  - assumed are the kernels' times, the bus, the host, the bitstream's size, and how the power divides
  - power is the whole board's; idle_watts 1.5 gives about the 1.6 W published for its processor and fabric rails

slots: 8                  # published
idle_watts: 22.9          # assumed, so that a busy board draws the published 23 W

reconfiguration:
  ms_per_mb: 3.567        # published
  bitstream_mb: 2.0       # assumed, for one slot

bus:
  mb_per_s: 400           # assumed: the peak of a 32-bit port at 100 MHz
  setup_ms: 0.12          # assumed
  contention: 1           # published: one port, and one transfer at a time
  transfer_watts: 0.05    # assumed

host:                     # assumed, for four cores at 1.2 GHz
  group_ms: 0.05
  contention_ms: 0.15

overheads:
  one_loader: true        # published: one reconfiguration at a time
  load_watts: 0.1         # assumed

# Times and powers are assumed, and alike on all three boards, whose fabrics run at 100 MHz. Published
# is that aes and crs are among the fastest, kmp and stencil2d among the slowest, and knn and strided
# the hungriest. Bytes are those of the built-in kernels, with 32-bit reals. The thesis has no blocked.
kernels:
  aes:       {compute_ms: 0.22, bytes_in: 48,    bytes_out: 16,    watts: 0.008}
  blocked:   {compute_ms: 1.40, bytes_in: 32768, bytes_out: 16384, watts: 0.020}
  bulk:      {compute_ms: 0.35, bytes_in: 18436, bytes_out: 40,    watts: 0.008}
  crs:       {compute_ms: 0.25, bytes_in: 17284, bytes_out: 1976,  watts: 0.012}
  kmp:       {compute_ms: 1.60, bytes_in: 32415, bytes_out: 4,     watts: 0.006}
  knn:       {compute_ms: 1.00, bytes_in: 19456, bytes_out: 3072,  watts: 0.030}
  merge:     {compute_ms: 0.70, bytes_in: 8192,  bytes_out: 8192,  watts: 0.008}
  nw:        {compute_ms: 0.60, bytes_in: 256,   bytes_out: 512,   watts: 0.010}
  queue:     {compute_ms: 0.40, bytes_in: 18436, bytes_out: 40,    watts: 0.008}
  stencil2d: {compute_ms: 1.80, bytes_in: 32804, bytes_out: 32768, watts: 0.012}
  stencil3d: {compute_ms: 1.30, bytes_in: 65544, bytes_out: 65536, watts: 0.012}
  strided:   {compute_ms: 0.80, bytes_in: 12288, bytes_out: 8192,  watts: 0.030}
