// paths: 1
// partial: 2
// errors: exec
// complete: no
// stderr: an input of 1073741824 bytes needs about 6144 MB, which --max-memory does not allow
// stderr: path cut by --max-memory (x1)
// stderr: symbolic objects of 4 GiB or more are not supported
// An input that cannot fit is refused before it takes any memory.
#include <klee/klee.h>
#include <stdlib.h>

static void make_input(size_t size) { klee_make_symbolic(malloc(size), size, "input"); }

int main(void) {
  switch (klee_int("size")) {
  case 1:
    make_input(1ul << 30);
    break;
  case 2:
    make_input(5ul << 30);
    break;
  default:
    make_input(4ul << 20);
  }
  return 0;
}
