// Each limit ends the run in order, and the summary says what it cost.
// RUN: %clang %s -o a.bc
// RUN: %klee --max-depth=3 --output-dir=depth a.bc 2>&1 | grep 'path cut by --max-depth (x2)'
// RUN: grep -x 'max-depth exceeded.' depth/*.early
// RUN: %klee --max-forks=2 a.bc 2>&1 | %check
// CHECK: skipping fork (max-forks reached)
// CHECK: completed paths = 3
// CHECK: exploration incomplete
// CHECK: limits.c:{{[0-9]+}}: fork skipped (max-forks reached)
// RUN: %klee --max-tests=2 --dump-states-on-halt=false a.bc 2>&1 | grep 'generated tests = 2'
// RUN: %klee --max-instructions=100 --output-dir=halt a.bc 2>&1 | grep 'unfinished at the halt'
// RUN: grep -x 'Execution halting.' halt/*.early
// RUN: %klee --max-stack-frames=5 a.bc 2>&1 | grep 'path cut by --max-stack-frames (x1)'
// RUN: %klee --max-static-fork-pct=0.5 --max-static-pct-check-delay=3 a.bc 2>&1 | grep 'MaxStatic.Pct'
#include <klee/klee.h>

static int descend(int levels) { return levels && klee_int("more") ? descend(levels - 1) : 0; }

int main(void) { return descend(20); }
