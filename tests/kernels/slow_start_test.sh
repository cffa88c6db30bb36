#!/usr/bin/env bash
# Usage: slow_start_test.sh MEMPROF_GPU_SIM GENERATOR
# With a GPU whose start-up never ends, the program answers in full and exits.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
"$2" "$work/trace.xplane.pb" --events 500000 >/dev/null
"$1" "$work/trace.xplane.pb" --backend cpu >"$work/expected"
PTX_SIM_START_UPS_HANG=1 timeout 300 "$1" "$work/trace.xplane.pb" --gpu-min-events 1 >"$work/got"
cmp "$work/expected" "$work/got"
