// paths: 1
// complete: yes
// Printing a byte of a checksum leaves printf's success, and errno, concrete.
#include <errno.h>
#include <klee/klee.h>
#include <stdio.h>

int main(void) {
  errno = 0;
  unsigned char byte = klee_int("number") * 31;
  printf("%02x\n", byte);
  if (!klee_is_replay() && klee_is_symbolic(errno))
    klee_abort();
}
