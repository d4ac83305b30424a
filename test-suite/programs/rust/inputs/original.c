#include <stdint.h>

struct tally { uint8_t last; uint32_t total; };

int add(struct tally *tally, const char *text) {
  for (; *text; text++) tally->total += tally->last = *text;
  return tally->last;
}

void fill(int *out, int n, int value) {
  while (n--) out[n] = value;
}

int main(void) { return 0; }

int capitalise(char *text) {
  if (*text) *text = 'X';
  return 0;
}
