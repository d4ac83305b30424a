// A rebuilt path gets what its native calls gave before, and does not make them again.
// RUN: %clang %s -o a.bc
// RUN: klee --libc=none --output-dir=run --max-tests=1 a.bc > out
// RUN: klee --resume run >> out 2> log
// RUN: test "$(grep -c started out)" = 1
// RUN: test "$(grep -c process out)" = 8 && test "$(grep process out | sort -u | wc -l)" = 1
// RUN: grep 'exploration complete' log
//
// What a library keeps for itself is gone, and the summary says so.
// RUN: %clang -DSTATEFUL %s -o b.bc
// RUN: klee --libc=none --output-dir=stateful --max-tests=1 b.bc
// RUN: klee --resume stateful 2>&1 | grep 'state of native libraries lost at a checkpoint'
//
// Its memory cannot be logged, so the paths from there on are explored again.
// RUN: %clang -DBORROWING %s -o c.bc
// RUN: klee --libc=none --output-dir=borrowing --max-tests=1 c.bc
// RUN: klee --resume borrowing > out 2> log
// RUN: test "$(grep -c process out)" = 8
// RUN: grep 'some tests may repeat' log && grep 'exploration complete' log
#include <klee/klee.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(void) {
  char text[32];
  puts("started");
  snprintf(text, sizeof text, "process %d", getpid());
#ifdef STATEFUL
  srand(1);
#elif BORROWING
  text[0] = strerror(1)[1];
#endif
  int count = 0;
  for (int i = 0; i < 3; i++)
    if (klee_int("flag")) count++;
#ifdef STATEFUL
  rand();
#endif
  puts(text);
  return count;
}
