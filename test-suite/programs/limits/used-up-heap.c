// paths: 0
// errors: exec
// stderr: this path has used up its heap, whose addresses are never reused
// complete: no
#include <stdlib.h>

int main(void) {
  for (;;)
    free(malloc(8ul << 30));
}
