// complete-runs: 0 of 3
// The records can be read while a run goes on and after a kill, and an error completes them.
// RUN: %clang %s -o endless.bc
// RUN: klee --no-check=endless-loop --output-dir=killed --max-time=50s --write-exec-tree --stats-write-interval=20ms endless.bc & \
// RUN:   until klee-exec-tree terminations killed | grep Interrupted,2 && test -e killed/run.istats && \
// RUN:     test $(klee-stats --to-csv killed | wc -l) -gt 4; do kill -0 $!; sleep 0.1; done; \
// RUN:   kill -KILL $!; wait
// RUN: klee-stats --json --print-columns=ActiveStates,BrConditional,Instrs killed | %check
// CHECK: "ActiveStates":2,"BrConditional":1,"Instrs":{{[1-9]}}
// RUN: klee-exec-tree tree-info killed | grep -x 'nodes: 3'
// RUN: test $(awk '/^[0-9]/ { sum += $10 } END { print sum }' killed/run.istats) = 2
//
// RUN: %klee --output-dir=counted --max-instructions=10000 --stats-write-interval=0 \
// RUN:   --stats-write-after-instructions=3000 endless.bc
// RUN: klee-stats --to-csv counted | cut -d, -f1 | %check --check-prefix=ROWS --match-full-lines
// ROWS:      0
// ROWS-NEXT: 30{{..}}
// ROWS-NEXT: 60{{..}}
// ROWS-NEXT: 90{{..}}
// ROWS-NEXT: 100{{..}}
//
// RUN: %clang -DFAIL %s -o failing.bc
// RUN: %status 1 %klee --no-check=endless-loop --output-dir=failed --exit-on-error --write-exec-tree failing.bc
// RUN: klee-stats --json --print-columns=TermProgrErr,States failed | grep '"TermProgrErr":1,"States":2'
// RUN: klee-exec-tree terminations failed | grep -x Abort,1
// RUN: grep -x fn=main failed/run.istats
#include <klee/klee.h>
#include <stdlib.h>

int main(void) {
  volatile unsigned turns = 0;
  if (klee_int("input")) {
#ifdef FAIL
    abort();
#endif
  }
  for (;;)
    turns++;
}
