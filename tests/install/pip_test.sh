#!/usr/bin/env bash
# Installs with pip into a fresh environment, and uses that. Usage: pip_test.sh wheel|git
# Both build the last commit, in a clone that is gone before anything runs.
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
fail() { echo "FAILED: $*"; exit 1; }
cd "$work"

python3 -m venv env
git clone --quiet "$root" clone
if [ "$1" = wheel ]; then
  clone/tools/wheel
  du -h clone/dist/*.whl
  env/bin/pip install --quiet --no-index clone/dist/*.whl
else
  env/bin/pip install --quiet "git+file://$work/clone"
fi
cp clone/examples/*.xplane.pb trace.pb
rm -rf clone

if [ "$1" = wheel ]; then
  mapfile -t binaries < <(find env/lib -type f \( -name '_native*.so' -o -name memprof-gpu \))
  [ "${#binaries[@]}" = 2 ] || fail "expected the program and the extension: ${binaries[*]}"
  ! ldd "${binaries[@]}" | grep '=>' | grep -vF "$work/env" |
    grep -vE '^\s*lib(c|m|dl|rt|pthread|z|gcc_s|stdc\+\+)\.so' || fail "it needs those from the system"
  if [[ $(env/bin/memprof-gpu --version) == *cuda* ]]; then
    env/bin/pip install --quiet --disable-pip-version-check --target nvidia nvidia-cuda-cuobjdump
    PATH=$(dirname "$(find "$work/nvidia" -name cuobjdump -type f)"):$PATH
    for binary in "${binaries[@]}"; do
      code=$(cuobjdump --list-elf "$binary" && cuobjdump --list-ptx "$binary")
      for wanted in sm_{75,80,90,100,120}.cubin sm_120.ptx; do
        [[ $code == *"$wanted"* ]] || fail "$binary lacks $wanted"
      done
    done
  else
    echo "This wheel is CPU-only: no device code is checked." >&2
  fi
fi

env/bin/memprof-gpu --version
[[ $(env/bin/memprof-gpu trace.pb) == *"peak 64.72 MiB"* ]] || fail "the program's answer"
[ "$(env/bin/python -I -c 'import memprof_gpu as mp; print(mp.analyze("trace.pb").pools[0].peak_bytes)')" = 67861248 ] ||
  fail "the package's answer"
env/bin/memprof-gpu-dask --help >/dev/null
grep -q complete env/share/bash-completion/completions/memprof-gpu || fail "the completion for bash"
grep -q compdef env/share/zsh/site-functions/_memprof-gpu || fail "the completion for zsh"
env/bin/pip install --quiet --disable-pip-version-check pytest
[[ $(env/bin/pytest --markers) == *max_peak* ]] || fail "the marker for pytest"

# The README's first steps, on a real job that dies. A stand-in takes the place of the GPUs.
"$root/tools/build" build stand_in
pythons=$("$root/tools/torch-envs")
cp "$root"/tests/frameworks/jobs/{train,model}.py .
PATH=$work/env/bin:$(dirname "${pythons##*:}"):$PATH
stand_in=$root/build/stand-in
mapfile -t steps < <(sed '/^## /q' "$root/README.md" | grep -E '^memprof-gpu (run|oom|advise|report) ')
[ "${#steps[@]}" = 4 ] || fail "the README's steps are not those expected: ${steps[*]}"
! LD_PRELOAD=$stand_in/libcuda.so.1 LD_LIBRARY_PATH=$stand_in STAND_IN_CAPACITY=$((24 << 30)) \
  bash -c "${steps[0]}" 2>said || fail "the job did not die"
grep -q 'Out of memory: .* cuda:2 of rank 2' said || fail "run said: $(cat said)"
[[ $(bash -c "${steps[1]}") == *"The device was full"*log_samples* ]] || fail "the answer of oom"
[[ $(bash -c "${steps[2]}") == *"cuda:2 needs"*"does not fit"* ]] || fail "the answer of advise"
bash -c "${steps[3]}"
[ -s report.html ] || fail "the report"
echo "The $1 install works."
