#!/usr/bin/env bash
# check_needed.sh READELF LIBRARY: the library loads nothing but the C and C++ runtimes.
set -euo pipefail

needed=$(LC_ALL=C "$1" --dynamic "$2" | sed -n 's/.*(NEEDED).*\[\(.*\)\]$/\1/p')
[[ -n $needed ]] || { echo "$2 needs nothing at all, so it is no shared library" && exit 1; }

if grep -vE '^(libc|libm|libgcc_s|libstdc\+\+|ld-linux[^.]*|ld64)\.so' <<<"$needed"; then
  echo "$2 must load into any program: link the above statically, or do without"
  exit 1
fi
