// A run saves a checkpoint without being asked: at a hang-up, and from time to time.
// RUN: %clang %s -o a.bc
// RUN: start() { rm -f out; "$@" a.bc > out 2> log & until grep -qs counting out; do sleep 0.01; done; }; \
// RUN: start klee --output-dir=hung-up; kill -HUP $!; wait $!; grep '1 unfinished paths saved' log; \
// RUN: start nohup klee --output-dir=killed; kill -HUP $!; \
// RUN: until test -e killed/checkpoint/manifest; do sleep 0.1; done; kill -KILL $!; not grep SIGHUP log
// RUN: for run in hung-up killed; do \
// RUN:   timeout 1 klee --resume $run 2>&1 | grep 'resuming 1 unfinished paths' || test ${PIPESTATUS[1]} = 0; done
#include <stdio.h>

int main(void) {
  puts("counting");
  fflush(stdout);
  for (volatile unsigned long turns = 0; turns < 1UL << 60; turns++) {
  }
}
