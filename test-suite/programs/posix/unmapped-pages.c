// klee: --posix-runtime
// paths: 1
// complete: yes
// Calls on pages that are not mapped fail, and the break maps and unmaps pages.
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE = 4096 };
#define LACKS_PAGES(call) assert((call) == -1 && errno == ENOMEM)

int main(void) {
  char *pages = mmap(NULL, 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  munmap(pages + PAGE, PAGE);
  LACKS_PAGES(mprotect(pages, 2 * PAGE, PROT_READ | PROT_WRITE));
  // The pages before the gap have changed.
  pages[0] = 1;
  LACKS_PAGES(msync(pages, 2 * PAGE, MS_SYNC));
  munmap(pages, PAGE);
  LACKS_PAGES(mprotect(pages, PAGE, PROT_READ));
  LACKS_PAGES(madvise(pages, PAGE, MADV_NORMAL));
  LACKS_PAGES(mprotect(NULL, PAGE, PROT_READ));

  char *start = sbrk(0);
  assert(sbrk(PAGE) == start && sbrk(2 * PAGE) == start + PAGE);
  start[2 * PAGE] = 1;
  assert(brk(start) == 0 && sbrk(3 * PAGE) == start && start[2 * PAGE] == 0);
}
