// Programs whose frontiers have different shapes, chosen by -DSHAPE=NAME.
#include <klee/klee.h>

volatile unsigned sum;

// One path leaves the loop in each round.
static void loop(void) {
  unsigned bound = klee_int("bound");
  for (unsigned round = 0; round < bound; round++) sum += round;
}

// The same with a new input in each round.
static void deep(void) {
  while (klee_int("more") != 7) sum++;
}

// Every path forks at each of 40 bytes.
static void wide(void) {
  unsigned char bytes[40];
  klee_make_symbolic(bytes, sizeof bytes, "bytes");
  for (unsigned index = 0; index < sizeof bytes; index++)
    if (bytes[index] > 100) sum++;
}

int main(void) {
  SHAPE();
}
