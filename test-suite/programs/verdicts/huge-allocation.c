// klee: --max-len=1
// status: 2
// One input byte asks for up to 17 GB, past libFuzzer's limit of 2 GB.
#include <stdint.h>
#include <stdlib.h>

void *volatile block;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size == 1) free(block = malloc((size_t)data[0] << 26)); //~ allocation
  return 0;
}
