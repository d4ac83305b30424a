#define _GNU_SOURCE
#include <assert.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SIZE = 4096, BOTH = PROT_READ | PROT_WRITE, FIXED = MAP_SHARED | MAP_FIXED };

int main(void) {
  int file = memfd_create("ring", 0);
  ftruncate(file, SIZE);
  volatile char *first, *second;
  if (WAY <= 1) {
    char *room = mmap(NULL, 2 * SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (WAY == 1)
      munmap(room, 2 * SIZE);
    first = mmap(room, SIZE, BOTH, FIXED, file, 0);
    second = mmap(room + SIZE, SIZE, BOTH, FIXED, file, 0);
  } else if (WAY == 2) {
    first = mmap(NULL, 2 * SIZE, BOTH, MAP_SHARED, file, 0);
    second = mmap((char *)first + SIZE, SIZE, BOTH, FIXED, file, 0);
  } else if (WAY == 3) {
    first = mmap(NULL, SIZE, BOTH, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    second = mremap((char *)first, 0, SIZE, MREMAP_MAYMOVE);
  } else {
    first = mmap(NULL, SIZE, WAY == 4 ? BOTH : PROT_READ, MAP_SHARED, file, 0);
    second = mmap(NULL, SIZE, PROT_READ, MAP_SHARED, file, 0);
    mprotect((char *)first, SIZE, BOTH);
  }
  assert(first != MAP_FAILED && second != MAP_FAILED);
  first[5] = 'x';
  assert(second[5] == 'x');
}
