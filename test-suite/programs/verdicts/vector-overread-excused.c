// klee: --max-len=3
// status: 0
// A vector may stick out of its object under no_sanitize.
#include <emmintrin.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

volatile int sink;

__attribute__((no_sanitize("address"))) static int length_of(const char *text) {
  __m128i chunk = _mm_load_si128((const __m128i *)text);
  return __builtin_ctz(_mm_movemask_epi8(_mm_cmpeq_epi8(chunk, _mm_setzero_si128())));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *text = memcpy(malloc(size + 1), data, size);
  text[size] = 0;
  if (length_of(text) > size) abort();
  free(text);
  return 0;
}
