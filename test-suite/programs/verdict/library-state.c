// State that one path leaves in a native library is a loss for the next path that may use it.
// RUN: %clang %s -o a.bc
// RUN: %status 3 %klee --libc=none --search=dfs --fail-on=error,incomplete a.bc 2>&1 | %check
// CHECK: abort failure (may be no bug)
// CHECK: external call rand may use state that another path has changed
// RUN: %clang -DALONE %s -o alone.bc
// RUN: %klee --libc=none --fail-on=error,incomplete alone.bc 2>&1 | %check --check-prefix=ALONE
// ALONE: held fixed: the native calls rand, srand, strlen
// ALONE: not checked: {{.*}}reads by the native C library
//
// Reads by a library that the user has not chosen to run natively are a loss.
// RUN: printf 'int initial(const char *text) { return text[0]; }' | %cc -shared -x c - -o first.so
// RUN: %clang -DALONE -Dstrlen=initial %s -o foreign.bc
// RUN: LD_PRELOAD=$PWD/first.so %status 3 %klee --fail-on=error,incomplete foreign.bc 2>&1 \
// RUN:   | grep 'reads by external call initial are not checked'
#include <klee/klee.h>
#include <stdlib.h>
#include <string.h>

static volatile int sink;

int main(void) {
  char text[] = "text";
  srand(7);
  int first = rand();
  srand(7);
#ifndef ALONE
  if (klee_int("side"))
    sink = 1;
#endif
  if (rand() != first)
    abort();
  sink = strlen(text);
}
