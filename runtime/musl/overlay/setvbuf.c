/* musl's setvbuf, except that stdout and stderr take no buffer from it. */
#include "stream.h"
#include <stdbool.h>

#define setvbuf __musl_setvbuf
#include <stdio/setvbuf.c>
#undef setvbuf

int setvbuf(FILE *stream, char *buffer, int mode, size_t size) {
  bool is_standard_output = stream->flags & F_PERM && stream->flags & F_NORD;
  if (stream == &__stdout_FILE)
    __klee_stdout_mode = mode;
  return __musl_setvbuf(stream, is_standard_output ? NULL : buffer, mode, size);
}
