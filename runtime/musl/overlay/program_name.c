/* The name that the program was started under. */
#include "libc/engine.h"
#include "libc/start.h"

char *__progname, *__progname_full;
ALIAS(program_invocation_short_name, __progname);
ALIAS(program_invocation_name, __progname_full);

void __klee_set_program_name(char *path) {
  __progname = __progname_full = path ? path : "";
  for (char *cursor = __progname_full; *cursor; cursor++)
    if (*cursor == '/')
      __progname = cursor + 1;
}
