// status: 2
// paths: 1
// A word that sticks out of its block is an error, except under no_sanitize.
#include <klee/klee.h>
#include <stdlib.h>

__attribute__((no_sanitize("address"))) static size_t length_of(const char *text) {
  const unsigned long *word = (const unsigned long *)text;
  while (!((*word - 0x0101010101010101) & ~*word & 0x8080808080808080))
    word++;
  const char *end = (const char *)word;
  while (*end)
    end++;
  return end - text;
}

int main(void) {
  long *numbers = calloc(3, sizeof(int));
  numbers[0] = -1;
  if (length_of((char *)numbers) != 8)
    klee_abort();
  if (klee_int("choice") == 1)
    return numbers[1] != 0; //~ ptr
  free(numbers);
}
