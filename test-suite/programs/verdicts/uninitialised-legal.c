// klee: --max-len=2
// status: 0
// Uninitialised bits may be copied and computed with, as long as nothing depends on them.
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct padded { char tag; long value; unsigned low : 3, high : 5; };
volatile int sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size != 2) return 0;
  struct padded first, second;
  first.tag = 1;
  first.low = data[0];
  second = first;
  if (second.tag && second.low == 2) sink = 1;
  uint32_t bits;
  bits |= 1u << data[0] % 32;
  if (bits >> data[0] % 32 & 1) sink = 2;
  if (bits) sink = 3;
  char *table = malloc(1024), text[16];
  table[data[1] * 4] = data[0];
  if (table[data[1] * 4] == 'x') sink = 4;
  free(table);
  strcpy(text, "ab");
  text[0] = data[0];
  if (!strcmp(text, "abcdef")) abort();
  return 0;
}
