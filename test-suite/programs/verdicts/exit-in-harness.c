// klee: --max-len=2
// status: 2
// A harness must not exit.
#include <stdint.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size == 2 && data[1] == 'q') exit(1); //~ exit
  return 0;
}
