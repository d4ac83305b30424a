// complete-runs: 0 of 2
// The process stays within a tenth of --max-memory, and the summary counts what that cost.
// RUN: %clang %s -o a.bc
// RUN: for inhibit in true false; do \
// RUN:   /usr/bin/time -f %%M -o peak klee --max-memory=200 --max-memory-inhibit=$inhibit --search=bfs \
// RUN:     --write-no-tests --max-instructions=40000000 a.bc 2>$inhibit; \
// RUN:   test "$(cat peak)" -lt $((220 * 1024)); \
// RUN: done
// RUN: grep 'fork skipped (memory cap exceeded)' true
// RUN: grep 'path cut by --max-memory' false
#include <klee/klee.h>

static char pages[32][2048];

int main(void) {
  char flags[32];
  klee_make_symbolic(flags, sizeof flags, "flags");
  for (int i = 0; i < 32; i++)
    if (flags[i])
      for (int j = 0; j < 2048; j += 64)
        pages[i][j] = 1;
  return 0;
}
