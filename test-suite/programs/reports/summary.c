// Every run leaves a summary, however it ends.
// RUN: %clang %s -o a.bc && %clang -DENDLESS %s -o endless.bc
// RUN: echo '[.version, .status, .complete, .counts.completed_paths, .counts.generated_tests, [.findings[] | .kind, .is_bug], [.losses[].kind]]' > brief.jq
//
// RUN: %klee --output-dir=whole a.bc && jq -c -f brief.jq whole/summary.json | %check --check-prefix=WHOLE
// WHOLE: [1,"finished",true,1,2,["abort",true],[]]
// RUN: jq -c .coverage whole/summary.json | %check --check-prefix=COVERAGE
// COVERAGE: {"lines":{"covered":7,"total":7},"branches":{"covered":4,"total":4},"functions":{"covered":1,"total":1}}
//
// A fault that several paths have is one finding.
// RUN: %klee --emit-all-errors --output-stats=false --output-istats=false --output-dir=all a.bc
// RUN: jq -c -f brief.jq all/summary.json | %check --check-prefix=ALL
// ALL: [1,"finished",true,1,3,["abort",true],[]]
// RUN: jq -c .coverage all/summary.json | %check --check-prefix=COVERAGE
//
// RUN: %klee --no-check=endless-loop --search=bfs --max-instructions=50000 --output-dir=halted endless.bc
// RUN: jq -c -f brief.jq halted/summary.json | %check --check-prefix=HALTED
// HALTED: [1,"halted",false,0,2,["abort",true],["unfinished"]]
//
// RUN: not %klee --exit-on-error --output-dir=failed a.bc
// RUN: jq -e '.status == "failed" and (.complete | not) and (.error | startswith("EXITING ON ERROR")) and (.findings | length == 1)' failed/summary.json
// RUN: not %klee --run-in-dir=absent --output-dir=unstarted a.bc
// RUN: jq -e '.status == "failed" and (.error | contains("absent"))' unstarted/summary.json
//
// A killed run keeps what it had found.
// RUN: %klee --no-check=endless-loop --search=bfs --max-time=50s --output-dir=killed endless.bc & \
// RUN:   until grep -qs '"abort"' killed/summary.json; do sleep 0.1; done; kill -KILL $!
// RUN: jq -e '.status == "running" and (.complete | not)' killed/summary.json
// RUN: klee-stats --html - killed | grep -c 'Still running, or killed'
//
// RUN: sed -i 's/"version": 1/"version": 2/' whole/summary.json && truncate -s 40 all/coverage.json && mkdir empty
// RUN: for run in whole all empty; do %status 1 klee-stats --lcov - $run; done 2>&1 | %check --check-prefix=BAD
// BAD:      whole/summary.json has version 2, but this release reads version 1
// BAD-NEXT: all/coverage.json is damaged: EOF
// BAD-NEXT: no run with a summary.json found in empty
#include <klee/klee.h>
#include <stdlib.h>

int main(void) {
  int x = klee_int("x"), y = 0;
  if (x > 10)
    y = 1;
  if (x != 11)
    abort();
#ifdef ENDLESS
  for (;;) {}
#endif
  return y;
}
