#!/usr/bin/env bash
# Every threaded path, with more threads than cores, gives the answer of one thread.
# Usage: threads_test.sh PROGRAM-ON-THE-INTERPRETER GENERATOR
set -euo pipefail
program=$(realpath "$1")
generator=$(realpath "$2")
data=$(realpath "$(dirname "$0")/../data")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
generate() { env -u LD_LIBRARY_PATH "$generator" "$@" >/dev/null; }
runs=0

# same_with_threads ARGUMENT...: the exit code is part of the answer, and a sanitizer's is not 0 or 3.
same_with_threads() {
  for threads in 1 6; do
    status=0
    "$program" "$@" --threads "$threads" --quiet >"out$threads" 2>errors || status=$?
    [ "$status" = 0 ] || [ "$status" = 3 ] || { cat errors; echo "FAILED with $status: $*"; exit 1; }
    [ -s "out$threads" ] || { cat errors; echo "FAILED, with no output: $*"; exit 1; }
    echo "$status" >>"out$threads"
  done
  cmp out1 out6 || { echo "FAILED: $*"; exit 1; }
  runs=$((runs + 1))
}

mkdir forms
for form in xplane snapshot kineto; do
  generate "forms/$form" --form "$form" --events 50000 --devices 3
  gzip -1 --keep "forms/$form"
  for file in "forms/$form" "forms/$form.gz"; do
    head -c "$(($(stat -c %s "$file") * 2 / 3))" "$file" >"$file.cut"
  done
done
cp forms/kineto forms/holed
dd if=/dev/zero of=forms/holed bs=4096 seek=500 count=100 conv=notrunc status=none
for file in forms/*; do same_with_threads "$file" --format json; done
same_with_threads forms --format json --chunk-events 4000
same_with_threads "$data"/{paddle,riegeli,hlo,megengine,tensorflow,pack} --format json

generate job --form snapshot --ranks 8 --events 40000
for command in ranks growth oom whatif blocks timeline; do same_with_threads "$command" job --format json; done
same_with_threads report job -o -
same_with_threads export job --to folded
same_with_threads export forms/snapshot --to snapshot
tar -czf job.tar.gz job
same_with_threads job.tar.gz --format json
for log in "$data"/logs/*; do seq 300000 | cat - "$log"; done >long.log
same_with_threads oom long.log --format json
"$program" pack job -o packs --threads 6 --quiet
same_with_threads packs --format json
for shard in 0 1 2; do "$program" job --shard "$shard/3" -o "part$shard.json" --quiet; done
"$program" merge part?.json --quiet >merged # It has no --threads.

# Ids must not follow the threads' timing, though each step brings new names. The addresses need shards.
for form in xplane snapshot kineto; do
  generate "wide.$form" --form "$form" --layers 300 --kept-per-op 10 --events 100000
  same_with_threads pack "wide.$form" -o -
done
same_with_threads blocks wide.snapshot --format json --chunk-events 30000

# Columns go to the disk, and a thread of its own evicts their pages.
generate large --ranks 2 --events 900000
same_with_threads large --format json --memory-limit 64MiB --temp-dir .

generate small --ranks 6 --events 3000 --layers 2
PTX_SIM_DEVICES=2 same_with_threads small --format json --backend cuda --verify
PTX_SIM_DEVICES=2 PTX_SIM_FAIL_CALL=40 same_with_threads small --format csv --gpu-min-events 1
echo "$runs commands gave the same answer on 1 and 6 threads."
