// klee: --max-len=2
// status: 2
// A harness must not change its input.
#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size == 2 && data[0] == ';') *(uint8_t *)data = 0; //~ input_written
  return 0;
}
