// paths: 2
// klee: --debug-print-instructions=all:file,compact:stderr
// complete: yes
// The trace has a line for each instruction counted, also in a loop that is wholly concrete.
// RUN: count=$(sed -n 's/.*total instructions = //p' stderr); \
// RUN:   test $(wc -l < out/instructions.txt) = $count -a $(grep -c '^[0-9]*:[12]$' stderr) = $count
// RUN: test $(grep -c ' = mul ' out/instructions.txt) = 50
// RUN: %check < out/instructions.txt
// RUN: %klee --output-dir=zipped --debug-print-instructions=all:file --debug-compress-instructions program.bc
// RUN: gzip -dc zipped/instructions.txt.gz | cmp - out/instructions.txt
#include <klee/klee.h>

int main(void) {
  unsigned power = 1;
  for (int turn = 0; turn < 50; turn++)
    // CHECK: {{^     .*}}trace.c:[[@LINE+1]] 11:{{[0-9]+}}:1:  %{{.*}} = mul i32
    power *= 3;
  if (klee_int("input"))
    return 1;
  // CHECK: trace.c:[[@LINE+1]] 3:{{[0-9]+}}:2:  store
  return 0;
}
