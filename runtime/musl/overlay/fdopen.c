/* musl's fdopen, with a buffer as large as glibc's. A stream that only appends starts at the end.
 */
#include "stdio_impl.h"

#undef BUFSIZ
#define BUFSIZ 4096
#undef weak_alias
#define weak_alias(target, name)
#define __fdopen __musl_fdopen
#include <stdio/__fdopen.c>
#undef __fdopen
#include "libc/engine.h"

FILE *__fdopen(int descriptor, const char *mode) {
  FILE *stream = __musl_fdopen(descriptor, mode);
  if (stream && stream->flags & F_APP && stream->flags & F_NORD)
    __syscall(SYS_lseek, descriptor, 0, SEEK_END);
  return stream;
}

ALIAS(fdopen, __fdopen);
