#!/bin/bash
# in-steps.sh KLEE OPTIONS... MODULE: explores once at a stretch and once with a halt after each
# sixth of the instructions, and fails unless both find the same.
set -eu -o pipefail
klee=("$1" --write-program-output)
shift
outcome=$(dirname "$0")/outcome.sh
"${klee[@]}" --output-dir=whole "$@" > /dev/null 2> whole.log
step=--max-instructions=$(($(sed -n 's/.*total instructions = //p' whole/info) / 6 + 1))
"${klee[@]}" --output-dir=stepped "$step" "$@" > /dev/null 2> stepped.log
steps=1
while grep -q 'unfinished paths saved' stepped.log; do
  klee --resume stepped "$step" --jobs=$((steps % 2 + 1)) > /dev/null 2> stepped.log
  if ((++steps > 20)) || grep 'no longer replays' stepped.log; then exit 1; fi
done
((steps > 2)) || { echo "only $steps steps" >&2; exit 1; }
diff <("$outcome" whole) <("$outcome" stepped)
