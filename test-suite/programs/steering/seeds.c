// Seeds run first, keep the inputs symbolic, and can be the only paths followed.
// RUN: %clang %s -o a.bc && %clang -DSHORT %s -o short.bc
// RUN: %klee --output-dir=all a.bc
// RUN: %klee --seed-file=all/test000002.ktest --output-dir=seeded a.bc 2>&1 | %check
// CHECK: using 1 seeds
// CHECK: seeding done
// CHECK: completed paths = 4
// CHECK: exploration complete
// RUN: cmp all/test000002.ktest seeded/test000001.ktest
// RUN: %klee --seed-dir=all --only-replay-seeds a.bc 2>&1 | grep 'exploration complete'
// RUN: %klee --seed-file=all/test000001.ktest --only-replay-seeds a.bc 2>stderr
// RUN: grep 'done: completed paths = 1' stderr && grep 'no seed takes it' stderr
// RUN: %klee --seed-file=all/test000001.ktest --only-seed a.bc 2>&1 | grep 'done: completed paths = 1'
// RUN: %klee --seed-dir=all short.bc 2>&1 | grep -F 'replace size mismatch: first[1] vs first[4] in test'
// RUN: %klee --seed-dir=all --allow-seed-truncation short.bc 2>&1 | grep 'ran out of inputs'
// RUN: %klee --seed-dir=all --allow-seed-truncation --allow-seed-extension --named-seed-matching \
// RUN:   short.bc 2>&1 | grep 'exploration complete'
// RUN: mkdir empty && %status 1 %klee --seed-dir=empty a.bc 2>&1 | grep 'seeds directory is empty'
#include <klee/klee.h>

int main(void) {
#ifdef SHORT
  char first;
  klee_make_symbolic(&first, 1, "first");
  klee_int("extra");
#else
  int first = klee_int("first");
#endif
  int second = klee_int("second"), score = 0;
  if (first == 77)
    score += 1;
  if (second == -5)
    score += 2;
  return score;
}
