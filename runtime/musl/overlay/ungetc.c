/* musl's ungetc, which has room for only a few bytes. glibc's has no limit. */
#include "musl/glibc/approximate.h"
#include "stdio_impl.h"

#define ungetc __musl_ungetc
#include <stdio/ungetc.c>
#undef ungetc

int ungetc(int c, FILE *stream) {
  int result = __musl_ungetc(c, stream);
  if (c != EOF && (!stream->rpos || (stream->rpos <= stream->buf - UNGET && result == EOF)))
    __klee_approximate("putting back more than eight bytes, or into a stream that only writes");
  return result;
}
