// paths: 4
// partial: 1
// complete: yes
// The slots outside a hash table are one faulty path, whose test misses where a native run notices.
#include <klee/klee.h>
#include <stdlib.h>

int main(void) {
  unsigned char key[8];
  klee_make_symbolic(key, sizeof key, "key");
  unsigned hash = 2166136261;
  for (int i = 0; i < 8; i++)
    hash = (hash ^ key[i]) * 16777619;
  void **table = calloc(4, sizeof *table);
  table[hash % 256] = key; //~ ptr
  free(table);
  return 0;
}
