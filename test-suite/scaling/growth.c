/* 2^N paths over a heap of BLOCKS blocks. Each path writes to some of the blocks. */
#include <klee/klee.h>
#include <stdlib.h>

enum { BLOCK_BYTES = 256 };
static char *blocks[BLOCKS];

static void touch(int i) { blocks[i * 61 % BLOCKS][i]++; }

int main(void) {
  for (int i = 0; i < BLOCKS; i++) blocks[i] = calloc(BLOCK_BYTES, 1);
  unsigned char flags[N];
  klee_make_symbolic(flags, sizeof flags, "flags");
  for (int i = 0; i < N; i++)
    if (flags[i] > 100) touch(i);
  return 0;
}
