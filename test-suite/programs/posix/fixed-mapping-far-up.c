// paths: 1
// complete: yes
// A mapping can have addresses that the engine's heap is far from reaching.
#include <klee/klee.h>
#include <stdlib.h>
#include <sys/mman.h>

int main(void) {
  char *wanted = (char *)0x200000000000;
  int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
  if (mmap(wanted, 4096, PROT_READ | PROT_WRITE, flags, -1, 0) != wanted)
    klee_abort();
  char *block = malloc(1);
  *block = wanted[4095];
  free(block);
}
