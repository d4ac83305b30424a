// klee: --max-memory=200
// paths: 0
// stderr: over memory cap: 20
// stderr: path cut by --max-memory
// A few instructions can take much memory, so the limit is looked at after large copies too.
#include <stdlib.h>
#include <string.h>

#define SIZE (1 << 20)

static char source[SIZE];

int main(void) {
  for (int i = 0; i < 500; i++) {
    char *block = malloc(SIZE + 1);
    memcpy(block + 1, source, SIZE);
  }
}
