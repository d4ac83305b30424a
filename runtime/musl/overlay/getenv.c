/* getenv, which names each variable that it is asked for among the verdict's bounds. */
#include "libc/engine.h"
#include "verdict.h"
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void state_bound(const char *name, size_t length) {
  bool is_symbolic = klee_is_symbolic((uintptr_t)name) || klee_is_symbolic(length);
  for (size_t index = 0; !is_symbolic && index <= length; index++)
    is_symbolic = klee_is_symbolic(name[index]);
  if (is_symbolic)
    __klee_hold_fixed("the environment");
  else
    __klee_hold_variable(name);
}

char *getenv(const char *name) {
  size_t length = strlen(name);
  if (length == 0)
    return NULL;
  state_bound(name, length);
  for (char **entry = __environ; entry && *entry; entry++)
    if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
      return *entry + length + 1;
  return NULL;
}
