// klee: --max-len=2
// status: 2
// An arena that hands out blocks of symbolic size. Poison comes in granules of eight bytes.
#include <sanitizer/asan_interface.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

_Alignas(8) char arena[128];
static size_t used;
volatile char sink;

static char *take(size_t size) {
  char *block = arena + used;
  used += (size + 15) & ~7;
  ASAN_UNPOISON_MEMORY_REGION(block, size);
  return block;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size != 2) return 0;
  size_t first_size = data[0] % 20 + 1, second_size = data[1] % 20 + 1;
  ASAN_POISON_MEMORY_REGION(arena, sizeof arena);
  char *first = take(first_size), *second = take(second_size);
  memset(first, 1, first_size);
  second[second_size - 1] = 0;
  ASAN_UNPOISON_MEMORY_REGION(arena + 120, 8);
  ASAN_POISON_MEMORY_REGION(arena + 120, 3);
  sink = arena[121];
  if (data[0] == 200) sink = first[first_size]; //~ ptr
  if (data[0] == 201) sink = strlen(first); //~ ptr
  if (!__asan_address_is_poisoned(second + second_size)) abort();
  ASAN_UNPOISON_MEMORY_REGION(arena, sizeof arena);
  return 0;
}
