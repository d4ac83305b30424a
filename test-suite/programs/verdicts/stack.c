// klee: --max-len=2
// status: 2
// Endless recursion with small frames, and an array whose size comes from the input.
#include <stddef.h>
#include <stdint.h>

volatile int sink;

static int descend(int depth) { return descend(depth + 1) + sink; } //~ ptr

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size == 1) sink = descend(0);
  if (size == 2) {
    volatile char buffer[1 + (data[0] << 16)]; //~ ptr
    buffer[0] = 0;
  }
  return 0;
}
