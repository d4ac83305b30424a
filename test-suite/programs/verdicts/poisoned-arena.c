// klee: --max-len=1
// status: 2
// An arena marks its unused part for AddressSanitizer.
#include <sanitizer/asan_interface.h>
#include <stddef.h>
#include <stdint.h>

_Alignas(8) char arena[64];

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  ASAN_POISON_MEMORY_REGION(arena + 16, 48);
  if (size == 1 && data[0] <= 16) arena[data[0]] = 1; //~ ptr
  ASAN_UNPOISON_MEMORY_REGION(arena, 64);
  return 0;
}
