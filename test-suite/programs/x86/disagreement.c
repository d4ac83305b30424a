// complete-runs: 1 of 1
// The comparison with the processor notices a result that differs.
// RUN: %clang %s -o a.bc && %klee --output-dir=out a.bc && %cc %s -o native
// RUN: KTEST_FILE=out/test000001.ktest not --crash ./native 2>&1 | %check
// CHECK-NOT: same
// CHECK: the engine and the processor disagree on different
#include "inputs/hardware.h"

#define VARIABLES uint64_t a = in->first[0]
#define OPERATIONS(X) X(same, *out = a) X(different, out[3] = a ^ klee_is_replay())

CHECK(OPERATIONS, integer_word)
