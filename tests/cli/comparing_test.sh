#!/usr/bin/env bash
# ranks, diff and check, on generated jobs. Usage: comparing_test.sh PROGRAM GENERATOR
set -u
program=$(realpath "$1")
generator=$(realpath "$2")
modules=$(realpath "$(dirname "$0")/../data/hlo/steps.xplane.pb.gz")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" || exit
failures=0

# expect CODE PATTERN ARGUMENT...
expect() {
  local code=$1 pattern=$2
  shift 2
  "$program" "$@" >said 2>&1
  local got=$?
  if [ "$got" != "$code" ] || ! grep -qE -- "$pattern" said; then
    echo "FAILED: $* exited with $got; wanted $code and /$pattern/"
    head -n 5 said | cut -c 1-300
    failures=$((failures + 1))
  fi
}

generate() { "$generator" "$@" --events 1 --layers 2 >/dev/null; }

for form in snapshot kineto xplane; do
  for shape in "--ranks 12 --stages 3 --noise 10" "--ranks 16 --stages 4 --interleaved --noise 5" "--ranks 6"; do
    rm -rf good bad
    read -ra flags <<<"--form $form $shape"
    generate good "${flags[@]}"
    generate bad "${flags[@]}" --odd-rank 5 --odd-bytes $((512 << 20))
    expect 0 '^None of the [0-9]+ ranks stands out' ranks good
    expect 0 '^Of [0-9]+ ranks, rank 5 stands out.*keep_logits' ranks bad
    expect 0 'of rank 5 rose.*keep_logits.* \(\+512.0 MiB\)' diff good bad
    expect 1 '^FAILED: rank 5 .*keep_logits' check bad --baseline good --max-increase 2%
    expect 0 '^PASSED: all [0-9]+ peaks' check good --baseline good
  done
done

generate gpus.xplane.pb --devices 8
expect 0 '^None of the 8 devices' ranks gpus.xplane.pb
expect 0 'only one device' ranks bad --rank 2
expect 0 '^  memprof-gpu ranks bad/$' bad
expect 0 '^bad/rank5/.*,outlier,.*keep_logits.*,536870912$' ranks bad --format csv
expect 0 'keep_logits.*,0,536870912,536870912$' diff good bad --format csv
expect 1 '^\{"verdict":"failed"' check bad --max-peak 1MiB --format json
expect 0 'rose.*keep_logits' diff bad bad --rank 4 --new-rank 5
expect 0 ' -4.00 MiB .* record.py:25 block' diff "$modules" "$modules" --module jit_scan --new-module jit_scan_remat

# Saved results give the same answers, and never ignore a selector.
"$program" good -o good.json
mkdir parts
for i in 0 1; do "$program" bad --shard $i/2 -o parts/$i.json; done
cmp <("$program" ranks bad --format json) <("$program" ranks parts --format json | sed 's/"shards":{[^}]*}/"shards":null/') ||
  failures=$((failures + 1))
expect 1 '^FAILED: rank 5' check parts --baseline good.json
expect 0 '^PASSED: all 5 peaks' check parts --baseline good.json --rank 0-4
expect 1 '^FAILED: GPU_5_bfc' check parts --max-peak 1 --rank worst
expect 0 '^PASSED: GPU_2_bfc' check parts --baseline good --pool GPU_2_bfc --rank 2
"$program" good --rank 0-4 -o five.json
expect 0 '^Of 4 ranks, rank 5 stands out' ranks five.json bad/rank5 --rank 2-5
expect 0 'latest of several dumps counts: rank 5' ranks good.json bad/rank5
expect 2 'cannot be applied' ranks good.json --step 0
expect 2 'cannot be applied' diff good.json bad --by op
expect 2 'no pool matches' ranks good.json --pool absent
"$program" good --by op -o by_op.json
expect 2 'different options' check bad --baseline by_op.json
expect 1 '^FAILED: rank 5' check bad --baseline by_op.json --by op
expect 2 'overwrite the input' ranks good.json -o good.json
expect 2 'overwrite the input' check bad --baseline good.json -o good.json

expect 2 'two paths' diff good
expect 2 'needs --max-peak or --baseline' check good
expect 2 'needs --baseline' check good --max-peak 1T --max-increase 2%
expect 2 'shard does not apply' check good --max-peak 1T --shard 0/2

# No gap passes.
expect 3 '^INCONCLUSIVE.*shards' check parts/0.json --max-peak 1T
expect 3 '^INCONCLUSIVE.*nothing to check' check good --baseline absent.json
expect 3 '^INCONCLUSIVE.*rank 6' check good --max-peak 1T --world-size 7
rm -r good/rank5
expect 3 '^INCONCLUSIVE.*rank 5' check good --baseline good.json
truncate -s -200 good/rank1/*/*/*/*.pb
expect 3 '^INCONCLUSIVE.*rank 1' check good --max-peak 1T

[ "$failures" = 0 ] && echo "all comparing checks passed"
