# An Alveo U250 behind XDMA. It has never run on a card. Copy it to change it; docs/boards.md
# describes every key.
#
# The HBICAP and the gates are where des-cei's nestdfx-au250-platform has them. No shuffler on PCIe
# is public, so the two windows are our choice: put yours there, or correct them.
version: 1
name: Alveo U250
part: xcu250
clock_mhz: 100

windows:
  control: 0x40100000
  data: 0x80000000

access: xdma
xdma:
  card: 0
  user_base: 0x40000000
  channel: 0
  # event: 0              # the user interrupt; without it, the ready bits are polled

reconfiguration: hbicap
hbicap:
  control: 0x41040000
  data: {address: 0x40000000, size: 64KiB}
  channel: 1

# Without `slot`, a gate closes for every load, and all slots' transfers wait meanwhile.
gates:
  - shutdown_manager: 0x40000000
  - shutdown_manager: 0x40001000
  - shutdown_manager: 0x40003000
  - decoupler: 0x40002000
