// klee: --posix-runtime
// args: --sym-arg 0
// paths: 1
// complete: yes
// Private mappings are copies, shared ones follow their file, and pages go one by one.
#include "inputs/check.h"
#include <sys/mman.h>

enum { PAGE = 4096, BOTH = PROT_READ | PROT_WRITE, FRESH = MAP_PRIVATE | MAP_ANONYMOUS };

int main(void) {
  char *pages = mmap(NULL, 2 * PAGE + 1, BOTH, FRESH, -1, 0);
  assert((size_t)pages % PAGE == 0 && pages[3 * PAGE - 1] == 0);
  pages[0] = pages[PAGE] = pages[2 * PAGE] = 1;
  OK(madvise(pages, PAGE, MADV_DONTNEED));
  assert(mmap(pages + PAGE, PAGE, BOTH, FRESH | MAP_FIXED, -1, 0) == pages + PAGE);
  assert(pages[0] == 0 && pages[PAGE] == 0);
  OK(munmap(pages, 2 * PAGE));
  pages = mremap(pages + 2 * PAGE, PAGE, 9 * PAGE, MREMAP_MAYMOVE);
  assert(pages[0] == 1 && pages[8 * PAGE] == 0);
  FAILS(munmap(pages + 1, PAGE), EINVAL);
  OK(munmap(pages, 9 * PAGE));
  FAILS(mmap(NULL, 0, BOTH, FRESH, -1, 0), EINVAL);
  FAILS(mmap(NULL, 1, BOTH, MAP_PRIVATE, 99, 0), EBADF);

  put("file", "abc");
  int file = open("file", O_RDWR);
  FAILS(mmap(NULL, 3, BOTH, MAP_SHARED, open("file", O_RDONLY), 0), EACCES);
  FAILS(mmap(NULL, 3, BOTH, MAP_SHARED, file, 1), EINVAL);
  char *private = mmap(NULL, 3, BOTH, MAP_PRIVATE, file, 0);
  private[0] = 'X';
  assert(!strcmp(private, "Xbc") && HOLDS("file", "abc"));
  char *shared = mmap(NULL, 3, BOTH, MAP_SHARED, file, 0);
  shared[1] = 'Y';
  assert(HOLDS("file", "aYc"));
  shared[0] = 'W';
  assert(pwrite(file, "de", 2, 3) == 2 && !strcmp(shared, "WYcde"));
  shared[4] = 'Z';
  OK(munmap(shared, 3));
  assert(HOLDS("file", "WYcdZ"));
}
