// klee: --posix-runtime
// args: --sym-stdin 2 --max-fail 2
// paths: 15
// complete: no
// no-replay: replay injects no failures
// Each kind of call fails at most once: of 2 reads, 1 close, 1 ftruncate and 1 getcwd, a path has
// no failure, one of 5, or one of the 9 pairs of different kinds.
#include "inputs/check.h"

int main(void) {
  char bytes[4096];
  int file = creat("file", 0666), failed = 0;
  for (int turn = 0; turn < 2; turn++)
    failed += read(0, bytes, 1) < 0 && errno == EIO;
  failed += ftruncate(file, 1) < 0 && errno == EIO;
  failed += close(file) < 0 && errno == EIO;
  failed += !getcwd(bytes, sizeof bytes) && errno == ERANGE;
  assert(failed <= 2);
}
