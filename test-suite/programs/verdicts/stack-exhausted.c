// klee: --max-len=1
// status: 2
// Up to 16 MB of frames; the native stack has 8 MB.
#include <stddef.h>
#include <stdint.h>

static void nest(int depth) {
  volatile char scratch[65536];
  scratch[0] = 0;
  if (depth) nest(depth - 1); //~ ptr
  scratch[1] = 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size == 1) nest(data[0]);
  return 0;
}
