# The Alveo U250 with ARTICo3 slots. It is modelled, not measured.
# "Published" figures are those of Encinas's thesis (2025). It shows kernels' times only in plots, so
# ours are assumed. They are chosen so that, as it reports for the ZCU102, eight accelerators slow a
# kernel about 3 times on average, and the shortest about 5 times.
version: 1
name: alveo-u250
notes:
  - published are the 16 slots, 2.883 ms per MB of reconfiguration, and about 23 W under load
  - assumed are the kernels' times, the bus, the host, the bitstream's size, and how the power divides
  - power is the card's alone, without the host's 205 W; crs is kept, though the thesis could not run it on this board

slots: 16                 # published
idle_watts: 22.6          # assumed, so that a busy board draws the published 23 W

reconfiguration:
  ms_per_mb: 2.883        # published
  bitstream_mb: 2.4       # assumed, for one slot

bus:
  mb_per_s: 1600          # assumed, for DMA over PCIe
  setup_ms: 0.05          # assumed
  contention: 1           # published: one port, and one transfer at a time
  transfer_watts: 0.3     # assumed

host:                     # assumed, for a server's processor
  group_ms: 0.03
  contention_ms: 0.05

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
