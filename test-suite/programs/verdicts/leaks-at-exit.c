// status: 2
// At a call of exit, a variable keeps its block although it is never read again.
#include <klee/klee.h>
#include <stdlib.h>
#include <string.h>

static void leave(int status) { exit(status); }

int main(void) {
  char *kept = strdup("kept");
  int is_null = kept == NULL;
  for (int round = 0; round < 3; round++)
    if (!malloc(1)) abort(); //~ leak
  leave(is_null + (klee_int("status") & 1));
}
