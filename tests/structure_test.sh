#!/usr/bin/env bash
# Includes point the way that docs/architecture.md draws, and no limit escapes its documented list.
set -u
cd "$(dirname "$0")/.." || exit
status=0

# may_include FOLDER ALLOWED: every quoted include in FOLDER starts with one of ALLOWED.
may_include() {
  if grep -rnE '^#include "' "$1" | grep -vE "#include \"(memprof/|$2)"; then
    echo "FAILED: $1 may include only memprof/|$2"
    status=1
  fi
}

may_include include 'memprof/'
may_include src/model 'model/'
may_include src/io 'model/|io/'
may_include src/graph 'model/|graph/'
may_include src/pack 'model/|io/|pack/'
may_include src/readers 'model/|io/|graph/|pack/|readers/'
may_include src/engine 'model/|engine/'
may_include kernels 'model/|engine/(backend|host_resources)|kernels/'
may_include src/replay 'model/|engine/|replay/'
may_include src/render 'model/|render/'
may_include src/job 'model/|io/|pack/|readers/|engine/|kernels/|replay/|render/|job/'
may_include src/exports 'model/|io/|pack/|readers/hlo/|engine/|replay/|render/|job/|questions/(answers|common|plan/)|exports/'
may_include src/report 'model/|io/access|engine/|replay/|render/|job/|questions/|report/'
may_include src/run 'io/|render/|job/options/|run/'
may_include src/cli 'job/options/|render/(escape|text/)|run/|questions/(command|registry)|cli/'
may_include python/native 'bindings|job/options/|questions/(command|registry)|render/|replay/grouping'

# A question stands alone, but for those that it is listed here with.
declare -A builds_on=(
  [analyze]='|questions/modules/'
  [compare]='|questions/(analyze|saved)/'
  [hardware]='|engine/|kernels/'
  [predict]='|questions/whatif/allocator/'
  [saved]='|io/|readers/|questions/analyze/'
)
shared='model/|replay/|render/|job/|questions/[a-z_]*\.hpp'
for entry in src/questions/*; do
  name=$(basename "$entry")
  may_include "$entry" "$shared|questions/$name/${builds_on[$name]:-}"
done

if grep -rnE '\.?format [=!]= "' src/replay src/render src/questions src/exports src/report --exclude=reader.cpp; then
  echo "FAILED: test a format_traits or a pool_kind, not the name of a format"
  status=1
fi

listed=$(sed -n '/std::array all{/,/};/p' src/model/limits.hpp)
limits=$(sed -n 's/^inline constexpr limit \([a-z_]*\){.*/\1/p' src/model/limits.hpp)
[ -n "$limits" ] || status=1
for name in $limits; do
  grep -qw "$name" <<<"$listed" || { echo "FAILED: limits::all lacks $name"; status=1; }
  grep -rqw "limits::$name" src || { echo "FAILED: nothing enforces limits::$name"; status=1; }
done
if grep -rnE '"(over the limit|too deeply nested|too long)' src --exclude=limits.hpp; then
  echo "FAILED: a limit belongs in src/model/limits.hpp"
  status=1
fi

# The compiler checks that a pack stores every member of the other records.
members=$(sed -En '/^class event_table/,/^ private:/s/^  [a-z][^ (]* ([a-z_]+)( = .*|\{.*\})?;.*/\1/p' src/model/event_table.hpp)
[ -n "$members" ] || status=1
for name in $members; do
  grep -qw "table\.$name" src/pack/schema.hpp || { echo "FAILED: a pack loses event_table::$name"; status=1; }
done
exit "$status"
