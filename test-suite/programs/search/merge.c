// klee: --use-merge
// paths: 1
// complete: yes
// each-cflags: -O0 | -O1
// Merged paths keep the values, pointers and inputs of each.
#include <assert.h>
#include <klee/klee.h>

static int small = 1, large = 2;

int main(void) {
  unsigned char bits;
  klee_make_symbolic(&bits, 1, "bits");
  short count = 0;
  int *volatile chosen = &small;
  klee_open_merge();
  for (int i = 0; i < 8; i++) {
    klee_open_merge();
    if (bits >> i & 1) {
      count++;
      chosen = &large;
    }
    klee_close_merge();
  }
  if (count != __builtin_popcount(bits) || *chosen != 1 + (bits != 0))
    klee_abort();
  klee_close_merge();
  assert(count != 8); //~ assert
  return 0;
}
