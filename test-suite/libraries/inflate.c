#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include "zlib.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static unsigned char out[4096];
  z_stream stream = {.next_in = (Bytef *)data, .avail_in = size, .next_out = out, .avail_out = sizeof out};
  if (inflateInit2(&stream, 32 + MAX_WBITS) != Z_OK) return 0;
  inflate(&stream, Z_NO_FLUSH);
  inflateEnd(&stream);
  return 0;
}
