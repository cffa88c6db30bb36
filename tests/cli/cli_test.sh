#!/usr/bin/env bash
# The program as a shell sees it: exit codes, streams and help. Usage: cli_test.sh PROGRAM GENERATOR
set -u
program=$1
generator=$2
trace=$(dirname "$0")/../data/xplane/mlp_steps.xplane.pb
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
failures=0

# expect CODE out|err PATTERN ARGUMENT...
expect() {
  local code=$1 stream=$2 pattern=$3
  shift 3
  "$program" "$@" >"$work/out" 2>"$work/err"
  local got=$?
  if [ "$got" != "$code" ] || ! grep -qE -- "$pattern" "$work/$stream"; then
    echo "FAILED: $* exited with $got; wanted $code and /$pattern/ on std$stream"
    head -n 5 "$work/out" "$work/err"
    failures=$((failures + 1))
  fi
}

expect 0 out 'peak 643.5 KiB' "$trace"
expect 0 out '"peak_bytes":658944' --format json analyze "$trace"
expect 0 out '"peak_bytes":658944' - --format json < <(gzip -c "$trace")
expect 0 out '^path,rank,status,pool,time_ns,bytes$' timeline "$trace" --all --format csv
expect 0 out 'CPU: [0-9]+ thread' devices
expect 0 out 'all stages' bench --events 1000 --runs 1 --backend cpu
expect 0 out 'parse' bench "$trace" --runs 1 --backend cpu
expect 0 out 'only one thread can do' bench "$trace" --runs 1 --backend cpu

# The suggested next command works as printed.
read -ra next < <("$program" "$trace" | tail -n 1)
expect 0 out 'KiB' "${next[@]:1}"

expect 2 err 'no path or command'
expect 2 err "\-\-top: '-1' is not" "$trace" --top -1
expect 2 err 'not one of text\|json\|csv' "$trace" --format xml
expect 2 err 'is not a time' live "$trace" --at noon
expect 2 err 'excludes' timeline "$trace" --all --samples 3
expect 2 err 'required' export "$trace"

: >"$work/empty.xplane.pb"
expect 3 err 'empty.xplane.pb: empty' "$work/empty.xplane.pb"
expect 3 out 'peak 643.5 KiB' "$work/empty.xplane.pb" "$trace"
expect 4 err 'cannot be written' "$trace" -o "$work/absent/out"
CUDA_VISIBLE_DEVICES='' expect 4 err 'no GPU|CPU-only' "$trace" --backend cuda

# Neither the input nor an earlier result is lost.
cp "$trace" "$work/copy.pb"
expect 2 err 'overwrite the input' "$work/copy.pb" -o "$work/copy.pb"
"$program" "$trace" -o "$work/earlier.json"
expect 3 err 'empty' "$work/empty.xplane.pb" -o "$work/earlier.json"
expect 0 out 'peak 643.5 KiB' merge "$work/earlier.json"
expect 0 out 'peak 643.5 KiB' "$work/copy.pb"

# Packs, also through pipes.
expect 0 err 'packed [0-9]+ events into' pack "$trace" -o "$work/steps.mempack"
expect 0 out '"format":"xplane".*"peak_bytes":658944' "$work/steps.mempack" --format json
expect 0 out 'peak 643.5 KiB' - < <("$program" pack - -o - -q <"$trace" | gzip)
expect 2 err 'required' pack "$trace"
expect 2 err 'give --pool to the command' pack "$trace" -o "$work/steps.mempack" --pool '*'
expect 2 err 'overwrite the input' pack "$work/copy.pb" -o "$work/copy.pb"
expect 3 err 'empty.xplane.pb: empty' pack "$work/empty.xplane.pb" "$work/copy.pb" -o "$work/packs"
expect 0 out 'peak 643.5 KiB' "$work/packs/copy.pb.mempack"
expect 3 err 'truncated' - < <(head -c 1000 "$work/steps.mempack")
expect 4 err 'cannot be written' pack "$trace" -o "$work/absent/steps.mempack"

# Paddle and MegEngine.
data=$(dirname "$0")/../data
expect 0 out '"AllocatedTimestamp":[0-9]{8}\.0,' export "$data/paddle/v2_eager.paddle_trace.pb.gz" --to visualdl --time-unit ns
expect 0 out 'Peak at operator #10' plan "$data/megengine/cnn" --operators
expect 2 err 'needs -o FOLDER' export "$data/megengine" --to tensorboard
expect 0 err 'passed over' export "$data/megengine" --to tensorboard -o "$work/logs"
grep -q PEAK0_MAX0 "$work"/logs/cnn/events.out.tfevents.* || { echo "FAILED: no graph in the logs"; failures=$((failures + 1)); }

# A generated trace agrees with its own counters, and has its steps.
"$generator" "$work/generated.xplane.pb" --events 5000 --devices 2 >/dev/null
expect 0 out '"problems":\{\}.*GPU_0_bfc.*"peak_step":[0-9].*GPU_1_bfc' "$work/generated.xplane.pb" --format json

[ "$failures" = 0 ] && echo "all command-line checks passed"
