// A query that would not end waits while the other paths run, and makes the run incomplete.
// RUN: %clang %s -o a.bc
// RUN: klee --exit-on-error-type=Assert --output-dir=out a.bc 2>&1 | %check
// CHECK: hard-query-waits.c:[[@LINE+14]]: ASSERTION FAIL
// CHECK: exploration incomplete
// CHECK: hard-query-waits.c:[[@LINE+10]]: path unfinished at the halt (x1)
#include <assert.h>
#include <klee/klee.h>
#include <stdint.h>

int main(void) {
  uint64_t input, state = 0;
  klee_make_symbolic(&input, sizeof input, "input");
  for (int round = 0; round < 8; round++)
    state = (state ^ state >> 29 ^ input) * 0x9E3779B97F4A7C15u * (input | 1);
  if (state == 0x123456789ABCDEF0u)
    return 1;
  assert(klee_int("other") != 7);
  return 0;
}
