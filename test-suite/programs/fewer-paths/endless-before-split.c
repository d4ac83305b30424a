// klee: --only-output-states-covering-new --max-instructions=1000000
// status: 2
// complete: yes
// The loop is proved endless for all inputs at once, before the path is split into its 64 values.
#include <klee/klee.h>

volatile int sink;

int main(void) {
  unsigned char byte;
  klee_make_symbolic(&byte, sizeof byte, "byte");
  for (unsigned at = 0; at < 12; at += (byte >> 4 | byte << 4) % 4u) sink = 1; //~ hang
}
