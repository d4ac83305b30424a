#!/bin/bash
# in-steps.sh INSTRUCTIONS OPTIONS... MODULE: explores once at a stretch and once in steps of so many
# instructions, and fails unless there were several steps and both found the same.
set -eu -o pipefail
step=--max-instructions=$1
shift
outcome=$(dirname "$0")/outcome.sh
rm -rf whole stepped
${KLEE:-klee} --write-program-output --output-dir=whole "$@" > whole.out 2> whole.log
${KLEE:-klee} --write-program-output --output-dir=stepped --dump-states-on-halt=false "$step" "$@" \
  > stepped.out 2> stepped.log
steps=1
while grep -q 'unfinished paths saved' stepped.log; do
  klee --resume stepped "$step" --jobs=$((steps % 2 + 1)) >> stepped.out 2> stepped.log
  if ((++steps > 500)) || grep 'no longer replays' stepped.log; then exit 1; fi
done
((steps > 2)) || { echo "only $steps steps" >&2; exit 1; }
diff <("$outcome" whole) <("$outcome" stepped)
echo "$steps steps"
