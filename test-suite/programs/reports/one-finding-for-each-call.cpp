// Bugs that pass through one line of a header are each headed by the user's line, and all that goes
// wrong in one call of a library is one finding.
// each-cflags: -O0 | -O2
// complete-runs: 1 of 1
// RUN: %clangxx -fno-builtin %s -o a.bc && %klee --output-dir=out a.bc 2>log
// RUN: jq -r '.findings[].position' out/summary.json | sort | %check
// RUN: sed -n 's/^KLEE: ERROR: //p' log | sort | %check
// RUN: grep -h '^Line:' out/*.err | sort | paste -s | grep -x 'Line: 20.Line: 23.Line: 27'
#include <algorithm>
#include <cstring>
#include <klee/klee.h>

int left[4], right[2];
char name[4], text[8];

int main() {
  int index = klee_range(0, 5, "index"), other = klee_range(0, 5, "other");
  if (klee_int("left"))
    // CHECK: each-call.cpp:[[#@LINE+1]]
    std::swap(left[other], left[index]);
  if (klee_int("right"))
    // CHECK-NEXT: each-call.cpp:[[#@LINE+1]]
    std::swap(right[0], right[index]);
  klee_make_symbolic(text, sizeof text, "text");
  // CHECK-NEXT: each-call.cpp:[[#@LINE+2]]
  // CHECK-NOT: each-call
  std::strcpy(index ? name : nullptr, text + other * 3);
}
