// A library's state is lost at a checkpoint. What goes wrong afterwards is not the program's bug,
// even if the path has been saved once more since.
// RUN: %clang %s -o a.bc
// RUN: klee --libc=none --fail-on=error a.bc 2>&1 | grep 'exploration complete'
// RUN: klee --libc=none --search=dfs --output-dir=run --max-instructions=100000 a.bc
// RUN: klee --resume run --max-instructions=1500000 2>&1 | grep 'lost at a checkpoint'
// RUN: test -z "$(find run -name '*.err')"
// RUN: %status 3 klee --resume run --fail-on=error --fail-on=incomplete 2>&1 | %check
// RUN: test -f run/test000001.external.err
// CHECK: abort failure, perhaps only because a native library had lost its state
// CHECK: state of native libraries lost at a checkpoint (x1)
#include <stdlib.h>

static void wait_for_checkpoint(void) {
  for (volatile int i = 0; i < 150000; i++) {
  }
}

int main(void) {
  srand(7);
  int first = rand();
  srand(7);
  wait_for_checkpoint();
  int again = rand();
  wait_for_checkpoint();
  if (again != first)
    abort();
  return 0;
}
