/* One member, so that exactly the programs that open a stream flush streams at exit. */
#include "stream.h"

#define __stdio_exit __musl_stdio_exit
#include <stdio/__stdio_exit.c>
#undef __stdio_exit
#include <stdio/ofl_add.c>

void __stdio_exit(void) {
  if (__klee_flush_shown)
    __klee_flush_shown(true);
  __musl_stdio_exit();
}
