// klee: --max-len=1
// status: 2
// __builtin_clz(0) is undefined, and processors disagree on it.
#include <stddef.h>
#include <stdint.h>

volatile int zeros;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size == 1) zeros = __builtin_clz(data[0]); //~ invalid_builtin_use
  return 0;
}
