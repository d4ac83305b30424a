// Assumptions that no input gets past are reported, however they are made. Pruning is not.
// each-cflags: -O0 | -O2
// RUN: for kind in WRAPPER BRANCH LOOP; do %clang -D$kind %s -o $kind.bc; \
// RUN:   %status 3 %klee --fail-on=error,incomplete --output-dir=$kind $kind.bc 2>&1 | %check; \
// RUN:   test "$(ls $kind/*.user.err | wc -l)" = 1; done
// CHECK: invalid klee_assume call
// CHECK: no input meets this assumption
// RUN: jq -e '.findings[0].stack[1].place.line == 39' WRAPPER/summary.json
// RUN: %clang -DSILENT %s -o silent.bc
// RUN: for options in '' --jobs=2 --compat; do \
// RUN:   %status 3 %klee $options --fail-on=error,incomplete silent.bc 2>&1 | %check --check-prefix=SILENT; done
// RUN: %status 1 %klee --fail-on=error silent.bc
// RUN: %status 3 %klee --fail-on=incomplete --silent-klee-assume WRAPPER.bc 2>&1 | %check --check-prefix=SILENT
// SILENT: no input reaches the program's end
// RUN: %clang %s -o pruning.bc && %klee --fail-on=error,incomplete pruning.bc
#include <klee/klee.h>

static volatile int sink;

static void require(int condition) { klee_assume(condition); }

static void require_silently(int condition) {
  if (!condition)
    klee_silent_exit(0);
}

__attribute__((noinline)) static void descend(int depth, int wanted) {
  require(depth < 2);
  if (depth < wanted)
    descend(depth + 1, wanted);
  sink = depth;
}

int main(void) {
  int count = klee_int("count");
#if defined WRAPPER
  require(count > 10 && count < 100);
  sink = 1;
  require(count < 5);
#elif defined BRANCH
  // Other paths finish, and other calls of the wrapper are met.
  require(count > 0);
  if (klee_int("mode")) {
    sink = 1;
    require(count < 0);
  }
#elif defined LOOP
  if (klee_int("mode"))
#pragma nounroll
    for (int round = 0; round < 4; round++)
      klee_assume((count > 10 * round) & (count < 25));
#elif defined SILENT
  require_silently(count > 10);
  require_silently(count < 5);
#else
  // Each of these drops some inputs and keeps others.
  require(count >= 0 && count < 9);
  require_silently(count != 1);
#pragma nounroll
  for (int round = 0; round < count; round++) {
    require(round < 4);
    sink = round;
  }
  descend(0, klee_range(0, 4, "depth"));
#endif
}
