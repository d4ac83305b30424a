/* musl's switches between reading and writing, with glibc's errno for a stream that cannot. */
#include "stdio_impl.h"
#include <errno.h>

#define __toread __musl_toread
#define __towrite __musl_towrite
#include <stdio/__toread.c>
#include <stdio/__towrite.c>
#undef __toread
#undef __towrite

int __toread(FILE *stream) {
  if (stream->flags & F_NORD)
    errno = EBADF;
  return __musl_toread(stream);
}

int __towrite(FILE *stream) {
  if (stream->flags & F_NOWR)
    errno = EBADF;
  return __musl_towrite(stream);
}
