// complete-runs: 0 of 6
// Off a terminal, progress is a plain line now and then.
// RUN: %clang %s -o a.bc
// RUN: %klee --no-check=endless-loop --search=bfs --max-time=500ms --progress-interval=50ms a.bc 2> log && %check < log
// CHECK: KLEE: progress: 0:0{{[0-9]}} | paths 1 done, 1 open | lines 100.0% | findings 1 | solver {{[0-9]+}}%
// RUN: not grep -P '\x1b' log
//
// There is none in a short run, none under --compat and none if it is switched off.
// RUN: for flags in '' '--compat --progress-interval=10ms' '--progress=none --progress-interval=10ms'; do \
// RUN:   %klee --no-check=endless-loop --max-time=300ms $flags a.bc 2> log; not grep 'findings [0-9]' log; done
//
// The live line is cut to fit a narrow terminal, and gives way to plain lines when the output is
// piped. `script` provides the terminal.
// RUN: TERM=xterm script -qec 'stty cols 30; %klee --no-check=endless-loop --search=bfs --max-time=700ms a.bc' /dev/null > log
// RUN: grep -aP '\r0:0\d paths 1\+1 lines 100.0% f\x1b8' log
// RUN: TERM=xterm script -qec '%klee --no-check=endless-loop --max-time=500ms --progress-interval=50ms a.bc | cat' /dev/null > log
// RUN: grep -a 'KLEE: progress: ' log && not grep -aP '\x1b8' log
#include <klee/klee.h>
#include <stdlib.h>

int main(void) {
  if (klee_int("x") == 3)
    abort();
  for (;;) {}
}
