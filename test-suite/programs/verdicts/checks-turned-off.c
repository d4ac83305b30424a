// klee: --max-len=1 --no-check=leak,signed-overflow --no-check=array-index
// status: 0
// Checks that are off report nothing.
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

struct { char name[2], rest[4]; int last; } user;
void *volatile block;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size != 1) return 0;
  block = malloc(1), block = 0;
  user.last = 0x7fffffff + data[0];
  user.name[data[0] & 3] = 1;
  return 0;
}
