/* 256 subtrees, in many of which the same few faults wait. */
#include <klee/klee.h>

/* Two faults with one message at one place in the source. */
#define DIVIDE_TWICE(a, b) (100 / (a) + 100 / (b))

int main(void) {
  unsigned char flags[8], last;
  int table[4] = {0}, set = 0;
  klee_make_symbolic(flags, sizeof flags, "flags");
  klee_make_symbolic(&last, sizeof last, "last");
  for (int i = 0; i < 8; i++)
    if (flags[i] > 100) set++;
  /* Only one path meets this, so the others must not report it. */
  if (set == 8 || set == 1) klee_assume(set == 8);
  /* No path meets this, which only the whole run can tell. */
  if (set == 7) klee_assume(last * 2 == 7);
  if (set == 6 && last == 9) table[set] = 1;
  if (set == 2) return DIVIDE_TWICE(last, last - 1);
  return table[0];
}
