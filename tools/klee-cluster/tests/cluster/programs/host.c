/* Its paths depend on a file of the host. */
#include <fcntl.h>
#include <klee/klee.h>
#include <unistd.h>

int main(void) {
  char limit = 0, bytes[5];
  int above = 0;
  read(open("limit", O_RDONLY), &limit, 1);
  klee_make_symbolic(bytes, sizeof bytes, "bytes");
  for (int i = 0; i < 5; i++) {
    if (bytes[i] > limit) above++;
    if (i == 2 && above == 0) klee_abort();
  }
  return above;
}
