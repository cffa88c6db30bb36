#!/usr/bin/env bash
# Installs a build, and uses the copy. Usage: cmake_test.sh BUILD HAS_CUDA
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
fail() { echo "FAILED: $*"; exit 1; }

for component in program library; do
  cmake --install "$1" --prefix "$work/first" --component "$component" >/dev/null
done
mv "$work/first" "$work/moved"
! grep -rIF -e "$root" -e "$work" "$work/moved" || fail "the installed copy names another folder"

backends=cpu
[ "$2" = 0 ] || backends="cpu, cuda"
[[ $("$work/moved/bin/memprof-gpu" --version) == *" (back ends: $backends)" ]] || fail --version

cmake -S "$root/docs/example" -B "$work/example" -DCMAKE_PREFIX_PATH="$work/moved" >/dev/null
cmake --build "$work/example" >/dev/null
[[ $("$work/example/peaks" "$root/examples") == *": 67861248 bytes, most by gradient_tape/Conv2DBackpropInput" ]] ||
  fail "the example's answer"
status=0
"$work/example/peaks" "$work/moved/lib"*/cmake 2>/dev/null || status=$?
[ "$status" = 3 ] || fail "an input_error must be caught by its type"

! cmake -S "$root" -B "$work/lacking" -DCMAKE_DISABLE_FIND_PACKAGE_simdjson=ON \
  -DCMAKE_DISABLE_FIND_PACKAGE_TBB=ON >"$work/said" 2>&1 || fail "it configured without its libraries"
grep -q 'apt-get install libtbb-dev libsimdjson-dev$' "$work/said" || fail "$(cat "$work/said")"
