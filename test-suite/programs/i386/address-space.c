// cflags: -m32
// paths: 1
// complete: yes
// The stack's addresses are used again once they run out, and a stale pointer is still an error.
#include <klee/klee.h>

static int touch(int value) {
  volatile char large[1 << 20];
  return large[value] = value;
}

static void leave(int **place) {
  int local = 1;
  *place = &local;
}

int main(void) {
  int *stale, total = 0;
  leave(&stale);
  for (int round = 0; round < 5000; round++)
    total += touch(round % 2);
  if (total != 2500)
    klee_abort();
  if (klee_int("is_used"))
    return *stale; //~ ptr
}
