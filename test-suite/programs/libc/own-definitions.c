// each-klee: | --libc=klee
// paths: 1
// complete: yes
// The program's definitions win, also over a name in a library member that it needs.
#include <klee/klee.h>
#include <stdlib.h>
#include <string.h>

int error = 3;

char *strndup(const char *text, size_t limit) { return "mine"; }

int main(void) {
  char buffer[8];
  volatile size_t limit = 2;
  if (strcmp(strcpy(buffer, strndup("theirs", limit)), "mine") || error != 3)
    klee_abort();
}
