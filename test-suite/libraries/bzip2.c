#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include "bzlib.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static char out[4096];
  unsigned length = sizeof out;
  BZ2_bzBuffToBuffDecompress(out, &length, (char *)data, size, 0, 0);
  return 0;
}
