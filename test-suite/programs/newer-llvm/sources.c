// complete-runs: 3 of 3
// A newer clang serves for sources and their confirmation, and its bitcode and its text run with no flag.
// RUN: %status 2 %klee --clang=clang-22 %s --fail-on=confirmed 2>&1 | %check --check-prefixes=CHECK,SOURCE
// RUN: clang-22 -I %include -g -O2 -emit-llvm -c %s -o optimised.bc
// RUN: %klee optimised.bc 2>&1 | %check
// RUN: clang-22 -I %include -g -O1 -emit-llvm -S %s -o text.ll
// RUN: %klee text.ll 2>&1 | %check
// CHECK-NOT: WARNING
// CHECK: sources.c:[[#@LINE+11]]: ASSERTION FAIL: number != 7
// SOURCE: confirmed bugs = 1 of 1
#include <klee/klee.h>
#include <math.h>

int main(void) {
  int number = klee_int("number");
  volatile double half = 2.5, absent = NAN;
  double whole, part = modf(half, &whole);
  if (part != 0.5 || whole != 2 || __builtin_fminimum_num(absent, half) != 2.5) klee_abort();
  if (__builtin_elementwise_atan2(0.0, half) != 0) klee_abort();
  klee_assert(number != 7);
}
