// klee: --max-len=2
// status: 2
// Single bits, bytes that only some inputs set, and large arrays at symbolic indices.
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

struct flags { unsigned is_set : 1, is_unset : 1; };
volatile int sink;

static void use(int value) { sink = value; }

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size != 2) return 0;
  struct flags flags;
  int word, *table = malloc(1024 * sizeof *table);
  flags.is_set = 1;
  table[data[1] * 4] = 1;
  switch (data[0]) {
  case 0: if (flags.is_unset) sink = 1; break; //~ uninit
  case 1: if (word & 4) sink = 1; break; //~ uninit
  case 2: if (table[8]) sink = 1; break; //~ uninit
  case 3: use(word); break; //~ uninit
  }
  free(table);
  return 0;
}
