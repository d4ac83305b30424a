// klee: --max-len=1
// status: 2
// The block is lost for one index only, and no branch tells which.
#include <stdint.h>
#include <stdlib.h>

void *slots[4];

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size != 1) return 0;
  slots[data[0] & 3] = malloc(1); //~ leak
  slots[2] = 0;
  return 0;
}
