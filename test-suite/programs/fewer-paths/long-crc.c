// complete-runs: 1 of 1
// One value of a CRC over 8,000 bytes aborts. Each of its table lookups depends on all earlier ones.
// Boolector cannot check the solver's answers here, so this is the plain klee.
// RUN: %status 2 klee %s --only-output-states-covering-new --fail-on=error,incomplete --confirm 2>&1 | %check
// CHECK: confirmed natively: {{.*}}abort
#include <klee/klee.h>
#include <stdint.h>
#include <stdlib.h>

static uint8_t packet[8000];
static uint32_t table[256];

int main(void) {
  for (uint32_t byte = 0; byte < 256; byte++) {
    table[byte] = byte;
    for (int bit = 0; bit < 8; bit++)
      table[byte] = table[byte] & 1 ? table[byte] >> 1 ^ 0xedb88320 : table[byte] >> 1;
  }
  klee_make_symbolic(packet, sizeof packet, "packet");
  uint32_t crc = ~0u;
  for (int at = 0; at < 8000; at++)
    crc = table[(crc ^ packet[at]) & 255] ^ crc >> 8;
  if (~crc == 0xcafef00d)
    abort();
}
