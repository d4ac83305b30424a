// klee: --max-len=4
// status: 2
// memcmp may read all of its length, even after a difference.
#include <stdint.h>
#include <string.h>

volatile int is_get;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size >= 2 && data[0] == 1) is_get = memcmp(data, "GET /index", 10) == 0; //~ ptr
  return 0;
}
