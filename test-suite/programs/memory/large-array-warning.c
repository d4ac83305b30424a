// complete: yes
// stderr: Symbolic memory read will send the following array of 6000 bytes
// stderr-not: Symbolic memory write
// Only the part of an object that an index can reach counts.
#include <klee/klee.h>

char marks[9000];

int main(void) {
  marks[klee_range(0, 1000, "near")] = 1;
  return marks[klee_range(0, 6000, "far")];
}
