/* fsetpos, which always gives a reason for a failure. */
#include "libc/engine.h"
#include <errno.h>
#include <stdio.h>

#undef fsetpos64

int fsetpos(FILE *stream, const fpos_t *position) {
  if (!fseeko(stream, *(const long long *)position, SEEK_SET))
    return 0;
  errno = errno ?: EIO;
  return -1;
}

ALIAS(fsetpos64, fsetpos);
