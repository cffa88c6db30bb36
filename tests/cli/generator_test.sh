#!/usr/bin/env bash
# `analyze` finds the generator's own answers. Usage: generator_test.sh PROGRAM GENERATOR
set -euo pipefail
program=$1
generator=$2
check=$(dirname "$0")/../../tools/generate/check.py
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# round_trip NAME OPTION...
round_trip() {
  local path=$work/$1
  shift
  "$generator" "$path" --expected "$work/expected.json" "$@"
  "$program" analyze "$path" --format json | "$check" "$work/expected.json"
}

for form in xplane snapshot kineto pack; do
  round_trip "one.$form" --form "$form" --events 6000 --devices 2
  round_trip "job_$form" --form "$form" --events 6000 --ranks 11 --layers 3 --kept-per-op 2
done

# The check can fail.
"$generator" "$work/other" --events 6000 --devices 2 --seed 2 --expected "$work/expected.json"
if "$program" analyze "$work/one.xplane" --format json | "$check" "$work/expected.json"; then
  echo "FAILED: another run's answers were accepted"
  exit 1
fi

python3 -c '
import json, pickle, sys
snapshot = pickle.load(open(sys.argv[1], "rb"))
allocs = sum(event["action"] == "alloc" for log in snapshot["device_traces"] for event in log)
events = json.load(open(sys.argv[2]))["traceEvents"]
assert allocs == sum(event.get("args", {}).get("Bytes", 0) > 0 for event in events) > 3000
' "$work/one.snapshot" "$work/one.kineto"
