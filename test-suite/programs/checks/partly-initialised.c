// klee: --check=uninit
// each-cflags: -O0 | -O2
// complete: yes
// Bytes that only some inputs leave uninitialised do not spoil their neighbours.
#include <klee/klee.h>
#include <stdlib.h>
#include <string.h>

struct text {
  char bytes[8];
};

struct flags {
  unsigned char first : 1, second : 1;
};

__attribute__((noinline)) int starts_with_a(struct text text) { return text.bytes[0] == 'a'; }

int main(void) {
  struct text text;
  memset(text.bytes, 'a', klee_range(1, 9, "length"));
  if (!starts_with_a(text))
    klee_abort();

  struct flags *table = malloc(4 * sizeof *table);
  int one = klee_range(0, 4, "one"), other = klee_range(0, 4, "other");
  table[one].first = 1;
  table[other].second = 1;
  if (!table[other].second)
    klee_abort();
  free(table);
}
