// paths: 39
// partial: 1
// complete: yes
// klee: --disable-solver-stage=byte-sets,ranges,cache,enumeration,guesses --sat-conflict-budget=1 --no-check=word-overread
// stderr: memory error: null page access
// stderr-not: out of bound pointer
// no-replay: AddressSanitizer takes the reading of a whole last word for an error
// No brief query shows that the chosen pointer has one value, and that makes no finding.
#include <klee/klee.h>
#include <stdlib.h>
#include <string.h>

static size_t length(const char *text) {
  const unsigned long *word = (const void *)text;
  while (!((*word - 0x0101010101010101) & ~*word & 0x8080808080808080)) //~ ptr
    word++;
  const char *end = (const char *)word;
  while (*end)
    end++;
  return end - text;
}

int main(void) {
  char *table[40] = {0};
  for (int i = 0; i < 39; i++)
    table[i] = memcpy(malloc(11), "0123456789", 11);
  if (length(table[klee_range(0, 40, "index")]) != 10)
    klee_abort();
  return 0;
}
