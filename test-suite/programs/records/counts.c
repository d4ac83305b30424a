// errors: abort div user
// no-replay: only the records matter here
// each-klee: | --search=bfs
// complete: no
// Each column of run.stats counts what its name says, and the tree agrees.
// RUN: %klee --output-dir=again --write-exec-tree program.bc
// RUN: show() { klee-stats --table-format=csv --print-columns=$1 again | tail -1; }; \
// RUN:   { show BrConditional,BrIndirect,BrSwitch,BrCall,BrResolvePointer,States,ActiveStates; \
// RUN:     show TermExit,TermProgrErr,TermUserErr,TermEarlyUser,TermEarly; \
// RUN:     show 'Branches,FullBranches,PartialBranches'; \
// RUN:     klee-exec-tree branches again; klee-exec-tree terminations again; \
// RUN:     klee-exec-tree tree-info again; } | %check
// CHECK:      {{^}}2,1,6,1,1,12,0{{$}}
// CHECK-NEXT: {{^}}8,2,1,1,0{{$}}
// CHECK-NEXT: {{^}}2,1,1{{$}}
// CHECK-NEXT: branch type,count
// CHECK-NEXT: Switch,6
// CHECK-NEXT: Conditional,2
// CHECK-NEXT: Indirect,1
// CHECK-NEXT: Call,1
// CHECK-NEXT: ResolvePointer,1
// CHECK-NEXT: termination type,count
// CHECK-NEXT: Exit,8
// CHECK-NEXT: Abort,1
// CHECK-NEXT: ReportError,1
// CHECK-NEXT: User,1
// CHECK-NEXT: SilentExit,1
// CHECK-NEXT: nodes: 23
// CHECK-NEXT: leaf nodes: 12
//
// RUN: %klee --output-dir=held --max-forks=0 program.bc
// RUN: klee-stats --json --print-columns=States,InhibitedForks held | grep '"InhibitedForks":[1-9]'
#include <klee/klee.h>
#include <stdlib.h>

static int one(void) { return 1; }
static int two(void) { return 2; }

int main(void) {
  int input = klee_int("input");
  switch (klee_int("case")) {
  case 0: {
    void *labels[] = {&&first, &&second};
    goto *labels[input & 1];
  }
  case 1: {
    int (*functions[])(void) = {one, two};
    return functions[input & 1]();
  }
  case 2: {
    void *blocks[] = {malloc(1), malloc(1)};
    free(blocks[input & 1]);
    return 0;
  }
  case 3:
    return 100 / input;
  case 4:
    if (input > 0)
      abort();
    klee_silent_exit(0);
  case 5:
    klee_make_symbolic(&input, 64, "too large");
    return 0;
  }
  if (one() == 2)
    return 5;
  return 0;
first:
  return 3;
second:
  return 4;
}
