// klee: --max-len=1
// status: 0
// Arithmetic at the very limits, and overflow that the author has excused.
#include <limits.h>
#include <stddef.h>
#include <stdint.h>

volatile long sink;

__attribute__((no_sanitize("signed-integer-overflow"))) static int hash(int seed) {
  return seed * 0x7fffffff + seed;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size != 1) return 0;
  signed char narrow = data[0];
  sink = ++narrow;
  sink = INT_MAX - 255 + data[0];
  sink = hash(data[0]);
  sink = (uint8_t)(data[0] + 0.9f) + (uint8_t)(data[0] - 0.9f);
  sink = __builtin_ffs(data[0]) + __builtin_clz(data[0] | 1);
  return 0;
}
