#!/usr/bin/env bash
# smoke.sh BIN [CLIENT_BIN]: under qemu-user, the daemon of a cross-build's bin folder starts its
# workers and runs jobs, for clients of the same build or of another.
set -euo pipefail
daemon_bin=$(realpath "$1")
client_bin=$(realpath "${2:-$1}")

folder=$(mktemp -d)
cd "$folder"
export COTENANT_SOCKET=$folder/socket
"$daemon_bin/emulate" "$daemon_bin/cotenant" serve --state state --no-gpu >log 2>&1 &
daemon=$!
clean_up() {
  (($? == 0)) || cat log >&2
  if kill "$daemon" 2>/dev/null; then wait "$daemon" || true; fi
  rm -rf "$folder"
}
trap clean_up EXIT

cotenant() { "$client_bin/emulate" "$client_bin/cotenant" "$@"; }

# expect TEXT COMMAND...: the command succeeds, and prints the text among the rest.
expect() {
  local wanted=$1 printed
  shift
  if printed=$("$@" 2>&1) && [[ $printed == *"$wanted"* ]]; then return; fi
  printf 'smoke: expected "%s" from: %s\nIt printed: %s\n' "$wanted" "$*" "$printed" >&2
  return 1
}
refusal_of() { ! "$@"; }

until cotenant devices >/dev/null 2>&1; do
  kill -0 "$daemon"
  sleep 0.2
done

# A built-in kernel, through libcotenant.so.
expect "from 1 to 2048" "$client_bin/emulate" "$client_bin/example_sort_c"

# A kernel of the user's own, which the worker loads.
expect twice "$daemon_bin/emulate" "$daemon_bin/cotenant" kernel add "$daemon_bin/libcross_kernel.so"
expect "" cotenant call twice --in x=1,2.5,-3 --out y=y.bin
expect "2 5 -6" xargs < <(od -An -tf4 y.bin)

# One for the wrong processor: byte 18 of an ELF file names it.
cp "$daemon_bin/libcross_kernel.so" foreign.so
printf '\076' | dd of=foreign.so bs=1 seek=18 conv=notrunc status=none
expect "built for x86-64" refusal_of cotenant kernel add foreign.so

# A command, kept in the job store, which is itself an ARM client.
job=$(cotenant submit -- "$daemon_bin/cotenant" --version)
expect "" cotenant wait "$job"
expect "$(cotenant --version)" cotenant logs "$job"

cotenant down
wait "$daemon"
