// klee: --max-memory=200
// paths: 3
// complete: no
// stderr: huge-allocations.c:22: allocation of 16 GiB or more refused (x1)
// stderr: huge-allocations.c:24: allocation of 4 GiB or more refused (x1)
// no-replay: the host decides which of these sizes it grants
// Too large a block is refused, and the summary says so. Too large a local overflows any stack,
// but natively the program might not get there.
#include <klee/klee.h>
#include <stdlib.h>

#define GB (1ul << 30)

static void with_local(size_t size) {
  char local[size]; //~ ptr?
}

int main(void) {
  size_t size;
  klee_make_symbolic(&size, sizeof size, "size");
  klee_assume((0 < size) & (size <= 100 * GB));
  if (malloc(100 * GB) || !malloc(15 * GB))
    klee_abort();
  if (!malloc(size) && size < 4 * GB)
    klee_abort();
  if (size == 100 * GB)
    with_local(100 * GB);
  if (size < 8 * GB)
    with_local(size);
  else if (size == 8 * GB)
    return 1;
  return 0;
}
