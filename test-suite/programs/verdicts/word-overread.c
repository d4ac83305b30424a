// klee: --max-len=12
// status: 2
// The length check allows 9 bytes, and the field needs 16.
#include <stddef.h>
#include <stdint.h>

volatile uint64_t id;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size >= 9 && data[0] == 'Q') id = *(const uint64_t *)(data + 8); //~ ptr
  return 0;
}
