// klee: -fwrapv --max-len=1
// status: 0
// With this flag an overflow is defined.
#include <stddef.h>
#include <stdint.h>

volatile int sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size == 1) sink = 0x7fffffff + data[0];
  return 0;
}
