/* musl's close. A program that calls it can open something else as its standard output. */
#include "posix/model.h"

#define close __musl_close
#include <unistd/close.c>
#undef close

int close(int descriptor) {
  __klee_watch_stdout();
  return __musl_close(descriptor);
}
