// An endless loop is a bug. Unchecked, it runs in constant memory until a limit, and keeps no other
// path from its test.
// RUN: . %S/inputs/peak.sh; for body in '' 'puts("again")' 'free(malloc(8))'; do \
// RUN:   %clang "-DBODY=$body" %s -o a.bc; \
// RUN:   peak 150 klee --no-check=endless-loop --max-instructions=3000000 a.bc | grep -v '^again$' | %check; \
// RUN:   %status 2 klee --fail-on=error --max-instructions=30000000 a.bc 2>&1 | grep "ERROR: .*: endless loop"; \
// RUN: done
// CHECK: completed paths = 1
// CHECK: generated tests = 2
// CHECK: path unfinished at the halt (x1)
#include <klee/klee.h>
#include <stdio.h>
#include <stdlib.h>

int main(void) {
  if (klee_int("is_endless"))
    for (;;)
      BODY;
  return 0;
}
