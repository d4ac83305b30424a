// errors: abort
// klee: --write-exec-tree
// complete: yes
// The commands of klee-exec-tree, on a tree of five nodes.
// RUN: for command in depths instructions tree-info tree-dot; do klee-exec-tree $command out/exec_tree.db; done | %check
// CHECK:      depth,count
// CHECK-NEXT: 2,1
// CHECK-NEXT: 3,2
// CHECK-NEXT: asm line,branches,terminations,termination types
// CHECK-NEXT: [[FIRST:[0-9]+]],1,0,{{$}}
// CHECK-NEXT: [[ABORT:[0-9]+]],0,1,Abort(1)
// CHECK-NEXT: {{[0-9]+}},1,0,{{$}}
// CHECK-NEXT: {{[0-9]+}},0,2,Exit(2)
// CHECK:      max. depth: 3
// CHECK-NEXT: avg. depth: 2.7
// CHECK:      N1[tooltip="Conditional\nnode: 1\nstate: 0\nasm: [[FIRST]]"];
// CHECK:      N3[tooltip="Abort\nnode: 3\nstate: 1\nasm: [[ABORT]]",color=red];
// CHECK-NEXT: N1->{N2 N3};
// CHECK-NEXT: N2->{N4 N5};
// CHECK-NEXT: }
// RUN: %status 1 klee-exec-tree depths absent 2>&1 | grep 'Cannot open "absent"'
// RUN: %status 1 klee-exec-tree depths out/info 2>&1 | grep 'file is not a database'
// RUN: %status 1 klee-exec-tree leaves out | grep Usage:
#include <klee/klee.h>
#include <stdlib.h>

int main(void) {
  int input = klee_int("input");
  if (input == 7)
    abort();
  if (input < 0)
    return 1;
  return 0;
}
