#!/bin/bash
# write-sample.sh TOOLS NAME: stores, as NAME beside this script, a halted run with two work units of
# which one has its result. A release that changes a format adds a sample, and never replaces one.
set -eu -o pipefail
tools=$(realpath "$1") inputs=$(realpath "$(dirname "$0")")
[ ! -e "$inputs/$2" ] || { echo "$2 exists" >&2; exit 1; }

# The files record where they were written, by which command, and in which environment.
work=/tmp/klee-sample
mkdir $work
trap 'rm -r $work' EXIT
cd $work
mkdir bin
ln -s "$tools/../lib" lib
cp "$tools/klee-cluster" bin
# Without its build id this engine is another build to every reader, as a released one will be.
llvm-objcopy-19 --remove-section=.note.gnu.build-id "$tools/klee" bin/klee
cp "$inputs/sample.c" .
clang-19 -emit-llvm -c -g -fdebug-compilation-dir=. sample.c
env -i UNREAD=value bin/klee --search=bfs --max-instructions=70 --dump-states-on-halt=false --write-exec-tree \
  --external-calls=none --switch-type=simple --output-dir=run sample.bc word
env -i bin/klee-cluster split run -n 2
env -i bin/klee-cluster run run/units/unit-0 -- --max-tests=1

find run \( -name assembly.ll -o -name run.istats -o -name '.*' \) -delete
rm -f run/units/unit-0/result/{info,run.stats,exec_tree.db}
cp -r run "$inputs/$2"
