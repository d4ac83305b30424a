/* stdout and stderr; stream.h says why they have no buffer. */
#include "stream.h"

/* freopen can turn either into an input, which needs room for ungetc. */
#define UNBUFFERED_OUTPUT(descriptor)                                                              \
  {.buf = (unsigned char[UNGET]){0} + UNGET,                                                       \
   .fd = descriptor,                                                                               \
   .flags = F_PERM | F_NORD,                                                                       \
   .lbf = EOF,                                                                                     \
   .write = __stdio_write,                                                                         \
   .seek = __stdio_seek,                                                                           \
   .close = __stdio_close,                                                                         \
   .lock = -1}

FILE __stdout_FILE = UNBUFFERED_OUTPUT(1);
FILE __stderr_FILE = UNBUFFERED_OUTPUT(2);
FILE *stdout = &__stdout_FILE;
FILE *stderr = &__stderr_FILE;
FILE *volatile __stdout_used = &__stdout_FILE;
FILE *volatile __stderr_used = &__stderr_FILE;
