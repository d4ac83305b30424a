// errors: exec
// stderr: Large memory allocation (5368709120 bytes)
// stderr: symbolic objects of 4 GiB or more are not supported
// paths: 2
// complete: no
// no-replay: a small machine has no room for the block
// Offsets that differ only above bit 31 are different bytes, also at a symbolic index.
#include <klee/klee.h>
#include <stdlib.h>

#define FAR (4ul << 30)

int main(void) {
  char *block = calloc(5, 1ul << 30);
  block[7] = 1;
  block[FAR + 7] = 2;
  block[FAR - 500 + klee_range(0, 8, "written")] = 3;
  int index = klee_range(480, 520, "index");
  if (block[FAR - 500 + index] == 2) {
    if (index != 507 || block[7] != 1)
      klee_abort();
    return 1;
  }
  if (klee_int("is_input"))
    klee_make_symbolic(block, 5ul << 30, "block");
}
