# twins.sh CLANG CC KLEE SOURCE KIND MESSAGE REPORT
# The program has one finding, which a sanitizer confirms with REPORT. With -DCORRECT it has none,
# and all its tests run cleanly under the same sanitizer.
set -eu
# A dead stack slot or register may still point to a leaked block.
export LSAN_OPTIONS=use_stacks=0:use_registers=0
clang=$1 cc=$2 klee=$3 source=$4 kind=$5 message=$6 report=$7
for twin in FAULTY CORRECT; do
  eval "$clang -D$twin \"\$source\" -o $twin.bc"
  eval "$cc -D$twin \"\$source\" -o $twin"
  eval "$klee --output-dir=$twin.out $twin.bc" 2>&1 | tee $twin.log
done
grep 'exploration complete' CORRECT.log
# Only a branch on uninitialised memory leaves anything unexplored, which is its other side.
grep -e 'exploration complete' -e 'branch on uninitialised memory' FAULTY.log
test "$(ls FAULTY.out/*.err | wc -l)" = 1
error=$(ls FAULTY.out/*."$kind".err)
grep -F "$message" "$error"
KTEST_FILE=${error%."$kind".err}.ktest setarch -R ./FAULTY 2>&1 | grep -F "$report"
test -z "$(find CORRECT.out -name '*.err')"
for test in CORRECT.out/*.ktest; do
  test -z "$(KTEST_FILE=$test setarch -R ./CORRECT 2>&1)"
done
