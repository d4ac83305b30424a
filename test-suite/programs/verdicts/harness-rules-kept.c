// klee: --max-len=2
// status: 0
// An input may be changed for a while, and an allocation may be just under the limit.
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

void *volatile block;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size != 2) return 0;
  uint8_t *text = (uint8_t *)data, saved = text[1];
  text[1] = 0;
  text[1] = saved;
  free(block = malloc((size_t)data[0] << 23));
  return 0;
}
