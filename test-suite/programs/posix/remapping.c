// complete: yes
// A mapping grows into free pages without moving, and moves to a chosen address.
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
  char *pages = map(0, 4 * PAGE, 0), *target = map(0, 4 * PAGE, 0) + PAGE;
  pages[0] = pages[PAGE] = 7;
  if (mremap(pages, PAGE, 2 * PAGE, 0) != MAP_FAILED || errno != ENOMEM)
    klee_abort();
  munmap(pages + PAGE, 3 * PAGE);
  if (mremap(pages + PAGE, PAGE, 2 * PAGE, MREMAP_MAYMOVE) != MAP_FAILED || errno != EFAULT)
    klee_abort();
  if (mremap(pages, PAGE, 2 * PAGE, 0) != pages || pages[0] != 7 || pages[PAGE] != 0)
    klee_abort();
  if (mremap(pages, 2 * PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, target) != target ||
      *target != 7)
    klee_abort();
  return *pages; //~ ptr
}
