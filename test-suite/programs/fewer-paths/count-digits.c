// klee: --only-output-states-covering-new
// status: 2
// Two hundred independent branches; the bug needs exactly 150 of them taken.
#include <klee/klee.h>
#include <stdlib.h>

int main(void) {
  unsigned char text[200];
  klee_make_symbolic(text, sizeof text, "text");
  int digits = 0;
  for (int i = 0; i < 200; i++)
    if (text[i] >= '0' && text[i] <= '9') digits++;
  if (digits == 150) abort(); //~ abort
}
