// klee: --max-len=1
// status: 2
// An aligned SSE load from any offset.
#include <emmintrin.h>
#include <stddef.h>
#include <stdint.h>

_Alignas(16) char row[64];
volatile int sum;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size == 1) sum = _mm_cvtsi128_si32(_mm_load_si128((__m128i *)(row + (data[0] & 15)))); //~ ptr
  return 0;
}
