// paths: 8
// complete: yes
// A pointer that is stored under a symbolic hash forks once for each slot, and is found there again.
#include <klee/klee.h>

static unsigned slot_of(const unsigned char *key) {
  unsigned hash = 2166136261u;
  for (int i = 0; i < 8; i++)
    hash = (hash ^ key[i]) * 16777619u;
  return hash >> 8 & 7;
}

int main(void) {
  static unsigned char *table[8];
  unsigned char key[8];
  klee_make_symbolic(key, sizeof key, "key");
  table[slot_of(key)] = key;
  if (table[slot_of(key)] != key)
    klee_abort();
  return 0;
}
