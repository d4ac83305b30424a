// klee: --posix-runtime
// complete: yes
// The model reads a name no further than its end, also where its block or its start is symbolic.
#include <klee/klee.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(void) {
  size_t length = klee_range(1, 5, "length");
  char *name = malloc(length + 1);
  memset(name, 'q', length);
  name[length] = '\0';
  if (!access(name, F_OK))
    klee_abort();
  free(name);

  char suffixes[] = "qrst";
  if (!access(suffixes + klee_range(0, 4, "start"), F_OK))
    klee_abort();
}
