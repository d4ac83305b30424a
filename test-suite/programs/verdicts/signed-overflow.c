// klee: --max-len=1
// status: 2
// The optimiser removes this guard, since it relies on overflow.
#include <stddef.h>
#include <stdint.h>

volatile int wraps;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  int length = size == 1 ? 0x7fffff00 + data[0] : 0;
  wraps = length + 100 < length; //~ overflow
  return 0;
}
