# The four ways to reconfigure an FPGA that Minhas, Woods and Karakonstantis compare. It is modelled.
# They give the loads' orders: seconds for the whole device, hundreds of milliseconds for a region, and
# under 20 ms for soft cores. The times for a group are assumed: a region has a fifth of the device, a
# task in the static design a twentieth, and soft cores are slower still.
version: 1
kernels:
  binomial:
    whole: {load_ms: 2500, group_ms: 0.02}
    partial: {load_ms: 300, group_ms: 0.1}
    static: {load_ms: 0, group_ms: 0.4}
    soft: {load_ms: 15, group_ms: 1.7}
  spmv:
    whole: {load_ms: 2500, group_ms: 0.01}
    partial: {load_ms: 300, group_ms: 0.04}
    static: {load_ms: 0, group_ms: 0.2}
    soft: {load_ms: 15, group_ms: 1.0}
  # These two are not in the static design.
  sgemm:
    whole: {load_ms: 2500, group_ms: 0.15}
    partial: {load_ms: 300, group_ms: 0.75}
    soft: {load_ms: 15, group_ms: 9}
  fdtd:
    whole: {load_ms: 2500, group_ms: 0.01}
    partial: {load_ms: 300, group_ms: 0.05}
    soft: {load_ms: 15, group_ms: 0.5}
