// klee: --max-len=1
// status: 2
// The caller ignores a failed parse and branches on its result.
#include <stddef.h>
#include <stdint.h>

volatile int is_large;

static int parse(uint8_t letter, int *value) {
  if (letter == 'x') return -1;
  *value = letter & 7;
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  int value;
  if (size != 1) return 0;
  parse(data[0], &value);
  if (value > 3) is_large = 1; //~ uninit
  return 0;
}
