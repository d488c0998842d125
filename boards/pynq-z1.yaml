# A PYNQ-Z1 or Z2 with the addresses of ARTICo³'s reference design. It has never run on a board.
# Copy it to change it; docs/boards.md describes every key.
version: 1
name: PYNQ-Z1
part: xc7z020clg400
clock_mhz: 100
# static: system.bin      # loaded at each start; without it, the shell must be there already

windows:
  control: 0x7AA00000
  data: 0x8AA00000
  # monitor: 0x7AB00000
  # monitor_power: {address: 0xB0100000, size: 512KiB}
  # monitor_events: {address: 0xB0180000, size: 128KiB}

access: auto              # /dev/artico3 if it is there, and else UIO with copies by the CPU
reconfiguration: manager

# The reference design has no decouplers.
# gates:
#   - {decoupler: 0x41200000, slot: 0}
