// klee: --max-len=48
// status: 0
// stderr: checked together
// An input of any length up to 48 fits when it is escaped.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char out[48*3+1]; size_t n = 0;
  for (size_t i = 0; i < size; i++) {
    uint8_t c = data[i];
    if (c < 32 || c == '%' || c > 126) { out[n++] = '%'; out[n++] = "0123456789abcdef"[c >> 4]; out[n++] = "0123456789abcdef"[c & 15]; }
    else out[n++] = c;
  }
  out[n] = 0;
  return 0;
}
