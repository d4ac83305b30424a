// After Ctrl-C only unfinished paths that covered new code get a test, and the checkpoint has all.
// RUN: %clang %s -o a.bc
// RUN: interrupt() { run=$1; shift; klee --search=bfs --output-dir=$run "$@" > out 2> log & \
// RUN:   until grep -q forked out; do sleep 0.01; done; kill -INT $!; wait $!; rm out; \
// RUN:   ls $run/*.early | wc -l > count; }; \
// RUN: interrupt plain a.bc; test $(< count) -le 5; grep ' 256 unfinished paths saved' log; \
// RUN: interrupt compat --compat a.bc; test $(< count) = 256; \
// RUN: interrupt asked --max-dump-time=1min a.bc; test $(< count) = 256; \
// RUN: interrupt source %s --program-output=shown --export-tests=suite; grep 'nothing is built natively' log; test ! -e suite
#include <klee/klee.h>
#include <stdio.h>

int main(void) {
  unsigned char bytes[8];
  klee_make_symbolic(bytes, sizeof bytes, "bytes");
  int large = 0;
  for (int index = 0; index < 8; index++)
    if (bytes[index] > 100) large++;
  for (volatile unsigned long turns = 0;; turns++) {
    if (large == 8 && turns == 20000) {
      puts("forked");
      fflush(stdout);
    }
  }
}
