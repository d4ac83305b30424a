// klee: --max-memory=300 --no-check=stack-overflow --max-stack-frames=100000
// paths: 1
// partial: 1
// complete: no
// stderr: endless-recursion.c:18: path cut by --max-stack-frames (x1)
// A deep recursion is followed, and an endless one ends only its own path.
// RUN: grep -x 'Maximum stack size reached.' out/*.early
// RUN: %klee --compat --output-dir=compat program.bc 2>&1 | grep 'max-stack-frames (x2)'
//
// Without that limit, it ends at the memory cap, also where the stack doubles just below the cap.
// RUN: . %S/inputs/peak.sh; for cap in 200 230; do peak 280 klee --no-check=stack-overflow --max-stack-frames=0 --max-memory=$cap program.bc | %check; done
// CHECK: completed paths = 1
// CHECK: path cut by --max-memory (x1)
#include <klee/klee.h>

static long descend(long depth) {
  // A negative depth never comes to 0.
  return depth ? descend(depth - 1) + 1 : 0;
}

int main(void) {
  if (klee_int("is_endless"))
    return descend(-1);
  if (descend(50000) != 50000)
    klee_abort();
  return 0;
}
