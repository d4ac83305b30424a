// klee: --posix-runtime
// paths: 2
// complete: no
// stderr: outside-event.c:12: unmodelled: the outside event that the program waits for
// no-replay: the native program waits for ever
// A path that waits for the outside world gets its test, and the summary says that more could follow.
#include <klee/klee.h>
#include <unistd.h>

int main(void) {
  if (klee_int("waits"))
    pause();
  return 0;
}
