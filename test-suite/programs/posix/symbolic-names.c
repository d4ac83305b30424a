// klee: --posix-runtime --no-check=argument-end
// args: --sym-arg 4 --sym-files 2 1
// paths: 7
// complete: no
// stderr: symbolic path name
// A symbolic name is empty, ".", "..", a symbolic file, fixed to one with a slash, or free. A
// free name stays symbolic, even once it has been given to a file.
#include "inputs/check.h"
#include <klee/klee.h>
#include <stdio.h>

static int has_slash(const char *name) {
  int found = 0;
  for (int index = 0, goes_on = 1; index < 4; goes_on &= name[index++] != 0)
    found |= goes_on & (name[index] == '/');
  return found;
}

int main(int argc, char **argv) {
  const char *name = argv[1];
  if (access(name, F_OK) == 0 || name[0] == 0 || has_slash(name))
    return 0;
  put(name, "new");
  if (!HOLDS(name, "new"))
    klee_abort();
  if (access("wish", F_OK) == 0)
    assert(strcmp(name, "wish")); //~ assert
  if (rename(name, "A") || !HOLDS("A", "new") || access(name, F_OK) == 0)
    klee_abort();
}
