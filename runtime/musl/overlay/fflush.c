/* musl's fflush, which also accounts for the text that stdout has shown at once. */
#include "stream.h"

#define fflush __musl_fflush
#include <stdio/fflush.c>
#undef fflush

int fflush(FILE *stream) {
  if (!stream || stream == &__stdout_FILE) {
    possible_cancellation_point();
    if (__klee_flush_shown)
      __klee_flush_shown(false);
  }
  return __musl_fflush(stream);
}
