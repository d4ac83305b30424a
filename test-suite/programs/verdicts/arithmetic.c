// klee: --max-len=2
// status: 2
// each-clang: 13 | 19 | 22
// Each kind of undefined arithmetic is found, and none hides the next.
#include <limits.h>
#include <stddef.h>
#include <stdint.h>

volatile long sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size != 2) return 0;
  int large = INT_MAX - data[0];
  long small = LONG_MIN + data[1];
  sink = large + 3; //~ overflow
  sink = -small; //~ overflow
  sink = (data[0] << 8) * (data[1] << 8); //~ overflow
  sink = (int8_t)(data[1] * 0.75f); //~ overflow
  sink = (unsigned)(data[1] - 1.5); //~ overflow
  sink = __builtin_ctzl(data[0] ^ 7); //~ invalid_builtin_use
  return 0;
}
