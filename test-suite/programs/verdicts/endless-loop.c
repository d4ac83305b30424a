// klee: --max-len=3
// status: 2
// A record of length zero never advances.
#include <stddef.h>
#include <stdint.h>

volatile uint8_t last;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  for (size_t at = 0; at < size; at += data[at]) last = data[at]; //~ hang
  return 0;
}
