// paths: 16
// each-klee: --search=dfs | --search=bfs
// complete: yes
// No path sees what another has written, on the stack, on the heap or in a large global.
#include <klee/klee.h>
#include <stdlib.h>

static char large[1 << 28];

int main(void) {
  unsigned char bits, local[4] = {0}, *block = calloc(4, 1);
  klee_make_symbolic(&bits, 1, "bits");
  for (int i = 0; i < 4; i++)
    if (bits >> i & 1)
      local[i] = block[i] = large[i << 26] = 1;
  for (int i = 0; i < 4; i++)
    if (local[i] + block[i] + large[i << 26] != 3 * (bits >> i & 1))
      klee_abort();
  free(block);
  return 0;
}
