// paths: 1
// complete: yes
// The allocation functions keep their promises on contents, alignment and failure.
#include <errno.h>
#include <klee/klee.h>
#include <stdint.h>
#include <stdlib.h>

int main(void) {
  int value = klee_int("value");
  int *zeros = calloc(10, sizeof *zeros);
  zeros[3] = value;
  int *grown = realloc(zeros, 4000);
  if (grown[3] != value || grown[9] != 0)
    klee_abort();
  void *aligned = aligned_alloc(256, 256), *stored = NULL;
  if ((uintptr_t)aligned % 256 || posix_memalign(&stored, 4096, 1) || (uintptr_t)stored % 4096)
    klee_abort();
  if (posix_memalign(&stored, 3, 1) != EINVAL)
    klee_abort();
  size_t volatile huge = SIZE_MAX / 2;
  if (calloc(huge, 4) != NULL || errno != ENOMEM || malloc(huge) != NULL)
    klee_abort();
  free(NULL);
  free(grown);
  free(aligned);
  free(stored);
  return 0;
}
