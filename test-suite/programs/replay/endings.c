// klee-replay tells a status from a signal, ends a hang, and works without bubblewrap.
// RUN: %cc %s -o program && for word in exit crash hang; do ktest-gen $word --bout-file $word; done
// RUN: { klee-replay program exit crash; KLEE_REPLAY_TIMEOUT=0.2 klee-replay program hang; \
// RUN:   replay=$(command -v klee-replay); PATH=/absent $replay program exit; } 2>&1 | %check
// CHECK-NOT: WARNING
// CHECK: EXIT STATUS: ABNORMAL 139
// CHECK: EXIT STATUS: CRASHED signal 11
// CHECK: EXIT STATUS: TIMED OUT
// CHECK: KLEE-REPLAY: NOTE: confining the program with Landlock{{.*}}bubblewrap
// CHECK: EXIT STATUS: ABNORMAL 139
#include <signal.h>
#include <unistd.h>

int main(int argc, char **argv) {
  if (argv[1][0] == 'c')
    raise(SIGSEGV);
  if (argv[1][0] == 'h')
    pause();
  return 139;
}
