// complete-runs: 1 of 1
// A libFuzzer harness's data is a string, even at the size of a number.
// RUN: %klee --max-len=8 %s 2>&1 | %check
// CHECK:      size = 4{{$}}
// CHECK-NEXT: data = "FUZZ"
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size == 4 && !memcmp(data, "FUZZ", 4))
    abort();
  return 0;
}
