// paths: 1
// complete: yes
// An address from MAP_32BIT fits in 31 bits, and a hint is followed into unmapped pages.
#define _GNU_SOURCE
#include <errno.h>
#include <klee/klee.h>
#include <stdint.h>
#include <sys/mman.h>

enum { PAGE = 4096 };

static char *map(char *address, size_t size, int flags) {
  return mmap(address, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
}

int main(void) {
  char *first = map(0, 2 * PAGE, MAP_32BIT), *second = map(0, PAGE, MAP_32BIT);
  if ((uintptr_t)first >> 31 || (uintptr_t)second >> 31 || first == second)
    klee_abort();
  uint32_t handle = (uintptr_t)first;
  *(char *)(uintptr_t)handle = 1;
  first[PAGE] = 2;
  munmap(first + PAGE, PAGE);
  if (map(first + PAGE, PAGE, 0) != first + PAGE || first[0] != 1 || first[PAGE] != 0)
    klee_abort();
  return 0;
}
