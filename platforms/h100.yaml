# One NVIDIA H100 80GB HBM3 in 8 green contexts of 16 SMs, running the 11 probe kernels.
version: 1
name: h100
notes:
  - times and power were measured on one card, by a probe program that waits after each launch

# The program's own copy of examples/observations/h100.csv. A path may stand here instead.
observations: builtin:h100
slots: 8

overheads:
  chunk_ms: 1.5
