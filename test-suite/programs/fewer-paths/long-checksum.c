// klee: --only-output-states-covering-new --debug-validate-solver=false
// status: 2
// A sum over 64,000 bytes, of which a few suffice to steer it.
#include <klee/klee.h>
#include <stdint.h>
#include <stdlib.h>

static uint8_t packet[64000];

int main(void) {
  klee_make_symbolic(packet, sizeof packet, "packet");
  uint16_t sum = 0;
  for (int i = 0; i < 64000; i++) sum += packet[i];
  if (sum == 0x1234) abort(); //~ abort
}
