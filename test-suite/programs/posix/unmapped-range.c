// complete: yes
// A range of addresses can start in a gap and cover several mappings.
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
  char *base = (char *)0x40000000;
  char *low = map(base + PAGE, PAGE, MAP_FIXED), *high = map(base + 3 * PAGE, 2 * PAGE, MAP_FIXED);
  if (map(base, 8 * PAGE, MAP_FIXED_NOREPLACE) != MAP_FAILED || errno != EEXIST)
    klee_abort();
  munmap(base, 4 * PAGE);
  high[PAGE] = 1;
  if (klee_range(0, 2, "which"))
    return *low; //~ ptr
  return *high; //~ ptr
}
