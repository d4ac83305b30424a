// paths: 1
// complete: yes
// each-cflags: -O0 | -O2
// Small and large tables, of bytes, words and structs, read at a symbolic index without a fork.
#include <klee/klee.h>

struct entry {
  int key;
  short weight;
  char tag[6];
};

static unsigned char few[5] = {0, 3, 6, 9, 12};
static unsigned squares[3000];
static struct entry entries[100];

int main(void) {
  for (unsigned i = 0; i < 3000; i++)
    squares[i] = i * 5;
  for (int i = 0; i < 100; i++)
    entries[i].weight = (short)-i;
  unsigned short index;
  klee_make_symbolic(&index, sizeof index, "index");
  if (few[index % 5] != index % 5 * 3)
    klee_abort();
  if (squares[index % 3000] != index % 3000u * 5)
    klee_abort();
  if (entries[index % 100].weight != -(index % 100))
    klee_abort();
  return 0;
}
