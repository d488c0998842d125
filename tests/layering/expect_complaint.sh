#!/usr/bin/env bash
# expect_complaint.sh PATTERN COMMAND...: the command fails, and for that reason.
set -euo pipefail

if output=$("${@:2}" 2>&1); then
  echo "the check passed what it should have refused: $output"
  exit 1
fi
echo "$output"
grep -qE "$1" <<<"$output"
