// paths: 2
// complete: yes
// Writes at neighbouring symbolic offsets of a large object share one array term.
#include <klee/klee.h>

struct entry {
  int key, value;
  long extra;
};

static struct entry table[1000], copies[1000];

int main(void) {
  int index = klee_range(0, 1000, "index");
  table[index].value = 2;
  table[index].key = 1;
  table[index].extra = 3;
  copies[index] = (struct entry){4, 5, 6};
  if (table[500].key == 1) {
    if (table[500].value != 2 || table[500].extra != 3 || copies[500].key != 4 || copies[500].extra != 6)
      klee_abort();
  }
  if (table[index].key != 1 || copies[index].value != 5)
    klee_abort();
}
