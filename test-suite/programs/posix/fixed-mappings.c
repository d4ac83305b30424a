// complete: yes
// Mappings at fixed addresses can touch, overlap, and take the place of earlier ones.
#define _GNU_SOURCE
#include <errno.h>
#include <klee/klee.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAGE = 4096, BOTH = PROT_READ | PROT_WRITE, FRESH = MAP_PRIVATE | MAP_ANONYMOUS };

#define CHECK(condition) ((condition) ? (void)0 : klee_abort())

static char *map(char *address, size_t size) {
  char *mapped = mmap(address, size, BOTH, FRESH | MAP_FIXED, -1, 0);
  CHECK(mapped == address && mapped[0] == 0 && mapped[size - 1] == 0);
  return mapped;
}

static void reserve_and_commit(void) {
  char *room = mmap(NULL, 4 * PAGE, PROT_NONE, FRESH, -1, 0), byte;
  int file = memfd_create("data", 0);
  CHECK(write(file, "abc", 3) == 3);
  map(room, PAGE);
  CHECK(mmap(room + PAGE, PAGE, BOTH, MAP_SHARED | MAP_FIXED, file, 0) == room + PAGE);
  map(room + 2 * PAGE, PAGE)[0] = 1;
  memset(room, 'x', PAGE + 1);
  CHECK(madvise(room, 3 * PAGE, MADV_DONTNEED) == 0 && !room[0] && !room[2 * PAGE]);
  CHECK(mprotect(room, 4 * PAGE, PROT_READ) == 0 && room[PAGE + 1] == 'b' && !room[3 * PAGE]);
  CHECK(munmap(room, 4 * PAGE) == 0 && pread(file, &byte, 1, 0) == 1 && byte == 'x');
  map(room, 4 * PAGE);
  CHECK(room[PAGE] == 0);
}

static void share_with_a_child(char *address) {
  char *shared = mmap(address, PAGE, BOTH, MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
  char *own = map(address + 2 * PAGE, PAGE);
  if (fork() == 0) {
    *shared = *own = 1;
    _exit(0);
  }
  CHECK(wait(NULL) > 0 && *shared == 1 && *own == 0);
}

int main(void) {
  reserve_and_commit();
  share_with_a_child((char *)0x60000000);
  char *base = map((char *)0x40000000, PAGE);
  map(base + PAGE, PAGE);
  map(base - PAGE, PAGE);
  memset(base - PAGE, 1, 3 * PAGE);
  map(base + PAGE, 3 * PAGE);
  CHECK(base[PAGE - 1] == 1 && mremap(base, 4 * PAGE, 5 * PAGE, 0) == base);
  CHECK(mprotect(base, 6 * PAGE, BOTH) == -1 && errno == ENOMEM);
  CHECK(munmap(base - PAGE, 6 * PAGE) == 0);
  map(base, 8 * PAGE)[7] = 1;
  int index = klee_range(0, 8 * PAGE + 1, "index");
  return base[index] == 1 ? 1 : 0; //~ ptr
}
