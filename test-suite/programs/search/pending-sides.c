// paths: 4
// partial: 1
// tests: 5
// complete: yes
// each-klee: | --jobs=2 | --search=dfs | --search=guided --search=bfs | --use-iterative-deepening-time-search
// Sides that need a search wait as pending paths. The refuted ones count as nothing.
#include <assert.h>
#include <klee/klee.h>

int main(void) {
  unsigned a = klee_int("a"), b = klee_int("b"), c = klee_int("c");
  if (a >= b)
    return 0;
  if (b >= c)
    return 1;
  if (c < a)
    klee_abort();
  if (a * a == 0x12345679) {
    assert(c != 0xfffffff0); //~ assert
    return 2;
  }
  return 3;
}
