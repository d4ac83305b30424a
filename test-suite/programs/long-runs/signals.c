// SIGINT and SIGTERM save a checkpoint, and only one run at a time can use it.
// RUN: %clang %s -o a.bc
// RUN: for signal in INT TERM; do \
// RUN:   klee --output-dir=$signal a.bc > out 2> log & \
// RUN:   until grep -q spinning out; do sleep 0.01; done; \
// RUN:   kill -$signal $!; wait $!; rm out; \
// RUN:   grep -F "1 unfinished paths saved; go on with: klee --resume \"$PWD/$signal\"" log; \
// RUN: done
//
// RUN: klee --resume TERM > out 2> log & \
// RUN:   until grep -q 'resuming 1 unfinished' log; do sleep 0.01; done; \
// RUN:   not klee --resume TERM 2> refusal || true; kill $!; wait $!
// RUN: grep 'another run is still working in' refusal
//
// What was printed is not printed again, and the counts go on.
// RUN: klee --resume TERM --max-instructions=100000 > out 2> log
// RUN: test ! -s out
// RUN: grep 'partially completed paths = 1' log
// RUN: test "$(ls TERM/*.ktest)" = TERM/test000001.ktest
//
// Under --compat there is none unless it is asked for.
// RUN: klee --compat --max-instructions=1000 --output-dir=compat a.bc
// RUN: test ! -e compat/checkpoint
#include <stdio.h>

int main(void) {
  puts("spinning");
  fflush(stdout);
  for (volatile unsigned long turns = 0; turns < 1UL << 60; turns++) {
  }
}
