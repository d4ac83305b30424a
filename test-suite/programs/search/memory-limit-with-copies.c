// klee: --max-memory=200
// paths: 0
// complete: no
// stderr: over memory cap: 20
// stderr: path cut by --max-memory
// A few instructions can take much memory, so the limit is looked at after large copies too.
#include <stdlib.h>
#include <string.h>

#define SIZE (1 << 20)

static char source[SIZE];

int main(void) {
  // A copy of bytes that were never written would take no memory.
  for (int i = 0; i < SIZE; i += 32)
    source[i] = i / 32;
  for (int i = 0; i < 500; i++) {
    char *block = malloc(SIZE + 1);
    memcpy(block + 1, source, SIZE);
  }
}
