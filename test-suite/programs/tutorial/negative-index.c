// paths: 1
// each-clang: 16 | 19
// complete: yes
// An index that is checked on one side only can be negative.
#include <klee/klee.h>

int main(void) {
  int table[4] = {0};
  int index = klee_range(-1, 4, "index");
  return table[index]; //~ ptr
}
