// klee: --only-output-states-covering-new
// status: 2
// A pointer chooses the counter, so each of the two changes with every merge.
#include <klee/klee.h>
#include <stdlib.h>

int main(void) {
  unsigned char text[24];
  klee_make_symbolic(text, sizeof text, "text");
  int counts[2] = {0, 0};
  for (int i = 0; i < 24; i++) {
    int *count = &counts[0];
    if (text[i] == 'x') count = &counts[1];
    ++*count;
  }
  if (counts[0] + counts[1] != 24) klee_abort();
  if (counts[1] == 21) abort(); //~ abort
}
