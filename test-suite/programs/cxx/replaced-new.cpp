// paths: 1
// cflags: -fsized-deallocation
// each-cflags: -O0 | -O2
// complete: yes
// A program's own operators serve the array, sized and nothrow forms too.
#include <klee/klee.h>
#include <new>
#include <stdlib.h>

static volatile int blocks;

void *operator new(size_t size) {
  blocks = blocks + 1;
  return malloc(size);
}

void operator delete(void *block) noexcept {
  blocks = blocks - 1;
  free(block);
}

int main() {
  int *volatile one = new int, *volatile many = new int[3], *volatile spare = new (std::nothrow) int;
  if (blocks != 3)
    klee_abort();
  delete one;
  delete[] many;
  delete spare;
  if (blocks != 0)
    klee_abort();
}
