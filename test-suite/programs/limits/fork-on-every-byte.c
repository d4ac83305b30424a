// complete-runs: 0 of 3
// A fork on each byte of 1 MB has no end, so what matters is that the run can stop and go on.
// RUN: %clang %s -o a.bc
// RUN: . %S/inputs/peak.sh; for search in guided dfs bfs; do \
// RUN:   peak 220 klee --search=$search --max-memory=200 --max-instructions=100000 \
// RUN:     --max-dump-time=1ns --output-dir=$search a.bc | %check; \
// RUN: done
// RUN: klee --resume guided --max-instructions=1000 2>&1 | %check
// CHECK: --max-dump-time is up, so the other unfinished paths get a test only if they have covered new code
// CHECK: generated tests = {{[1-9]$}}
// CHECK: path unfinished at the halt (x{{[0-9][0-9][0-9][0-9]+}})
#include <klee/klee.h>

static char input[1 << 20];

int main(void) {
  klee_make_symbolic(input, sizeof input, "input");
  int count = 0;
  for (int i = 0; i < sizeof input; i++)
    if (input[i])
      count++;
  return count;
}
