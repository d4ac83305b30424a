// The bytes of ktest-randgen are those of the C library's generator, so seeds carry over from KLEE.
// RUN: %cc %s -o oracle
// RUN: for seed in 1 77 4000000000; do ktest-randgen $seed --sym-stdin 50; \
// RUN: ktest-tool --extract stdin random.bout; ./oracle $seed | cmp - random.bout.stdin; done
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  srandom(strtoul(argv[1], NULL, 10));
  for (int count = 0; count < 50; count++)
    putchar(1 + random() % 255);
}
