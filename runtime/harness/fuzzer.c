/* Calls a libFuzzer harness on an input of symbolic length, in a block of exactly that length.
 * Natively, it calls the harness on the input of a .ktest file. */
#include "fuzzer.h"

#include <klee/klee.h>

#ifdef KLEE_NATIVE
#define __klee_begin_fuzz_call(block)
#define __klee_end_fuzz_call()
#else
/* Between these two, the engine holds the harness to libFuzzer's rules. */
void __klee_begin_fuzz_call(const uint8_t *input);
void __klee_end_fuzz_call(void);

/* The input has exact bounds, also in a program with an allocator of its own. */
void *__klee_malloc(size_t size);
void __klee_free(void *block);
#define malloc __klee_malloc
#define free __klee_free

/* Tells klee which harness a linked module has. */
const char __klee_fuzzer_harness = 1;

/* States the longest input among the bounds of the verdict. */
void __klee_limit_length(size_t most);

/* The lengths fall into bands, and these are their upper ends. */
static const uint32_t LONGEST[] = {KLEE_LENGTH_BANDS};
enum { LAST_BAND = sizeof LONGEST / sizeof *LONGEST - 1 };

/* Forks once for each band, by halves, so that a random walk favours none. In a band of one length
 * the result is a constant. */
static size_t choose_band(uint32_t size) {
  unsigned first = 0, last = LAST_BAND;
  __klee_limit_length(LONGEST[last]);
  klee_assume(size <= LONGEST[last]);
  while (first < last) {
    unsigned middle = (first + last) / 2;
    if (size <= LONGEST[middle])
      last = middle;
    else
      first = middle + 1;
  }
  uint32_t shortest = first == 0 ? 0 : LONGEST[first - 1] + 1;
  return shortest == LONGEST[first] ? shortest : size;
}
#endif

int main(int argc, char **argv) {
  uint32_t stored_size;
  LLVMFuzzerInitialize(&argc, &argv);
  klee_make_symbolic(&stored_size, sizeof stored_size, "size");
#ifdef KLEE_NATIVE
  /* AddressSanitizer gives malloc(0) a byte, so an empty input starts after one. */
  size_t size = stored_size, gap = size == 0;
#else
  size_t size = choose_band(stored_size), gap = 0;
#endif
  uint8_t *block = malloc(gap + size);
  klee_make_symbolic(block + gap, size, "data");
  __klee_begin_fuzz_call(block);
  LLVMFuzzerTestOneInput(block + gap, size);
  __klee_end_fuzz_call();
  free(block);
  return 0;
}
