# A ZCU102 with the addresses of ARTICo³'s reference design. It has never run on a board.
# Copy it to change it; docs/boards.md describes every key.
version: 1
name: ZCU102
part: xczu9eg-ffvb1156
clock_mhz: 100
# static: system.bin      # loaded at each start; without it, the shell must be there already

windows:
  control: 0xA0000000
  data: 0xB0000000
  # monitor: 0xA0100000
  # monitor_power: {address: 0xB0100000, size: 512KiB}
  # monitor_events: {address: 0xB0180000, size: 128KiB}

access: auto              # /dev/artico3 if it is there, and else UIO with copies by the CPU
reconfiguration: manager

# The reference design has no decouplers.
# gates:
#   - {decoupler: 0xA0200000, slot: 0}
