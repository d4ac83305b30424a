// klee: --max-len=1
// status: 0
// Loops that end, though they look the same for long.
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

volatile int sink;
struct { unsigned low, high; } counter;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  while (counter.high < 3)
    if (++counter.low == 100000) counter.low = 0, counter.high++;
  for (int *count = calloc(1, sizeof *count); count;)
    if (++*count >> 18) free(count), count = NULL;
  for (int round = 0; size && round < 300; round++)
    if (data[0] * data[0] != 2) sink = 0;
  return 0;
}
