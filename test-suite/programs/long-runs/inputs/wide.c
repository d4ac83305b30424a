// 2^12 paths, each large enough that even a random order keeps far more alive than the cap has room for.
#include <klee/klee.h>
#include <stdio.h>
#include <string.h>

static char ballast[1 << 18];

int main(void) {
  unsigned char flags[12];
  klee_make_symbolic(flags, sizeof flags, "flags");
  unsigned taken = 0;
  for (int i = 0; i < 12; i++) {
    if (flags[i] > 100) taken |= 1u << i;
    for (int j = 0; j < sizeof ballast; j += 512) ballast[j] += taken;
  }
  printf("path %u\n", taken);
  return 0;
}
