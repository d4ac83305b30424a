// complete-runs: 3 of 3
// The options that change how constraints are written.
// RUN: %clang %s -o a.bc
// RUN: %klee --output-dir=plain --rewrite-equalities=false --debug-dump-stp-queries a.bc
// RUN: grep const_arr plain/*.kquery
// RUN: %check --check-prefix=STP < plain/warnings.txt
// STP: KLEE: WARNING: STP query:
// STP: index : ARRAY
// STP: QUERY( FALSE );
// RUN: %klee --output-dir=expanded --rewrite-equalities=false --optimize-array=all a.bc
// RUN: grep Select expanded/*.kquery && not grep const_arr expanded/*.kquery
// RUN: %klee --output-dir=rewritten a.bc
// RUN: cat rewritten/*.kquery | %check
// CHECK: (query [(Eq 200 (Read w8 0 index))]
#include <klee/klee.h>

static const unsigned char weights[256] = {5, 9, 2, [100] = 8, [200] = 7};

int main(void) {
  unsigned char index;
  klee_make_symbolic(&index, 1, "index");
  if (weights[index] > 4)
    if (index == 200)
      klee_abort();
}
