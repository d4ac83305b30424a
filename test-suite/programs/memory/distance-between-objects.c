// paths: 1
// each-cflags: -O0 | -O2
// complete: yes
// Adding the distance between two objects leads from one to the other, in a self-relative pointer
// and in a pointer into a block that has been copied and freed.
#include <klee/klee.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct link {
  int32_t distance;
};

__attribute__((noinline)) void aim(struct link *link, int *target) {
  link->distance = (intptr_t)target - (intptr_t)link;
}

__attribute__((noinline)) int *follow(struct link *link) {
  return (int *)((intptr_t)link + link->distance);
}

__attribute__((noinline)) int *move(int *cursor, int *from, int *to) { return cursor + (to - from); }

int main(void) {
  static struct link link;
  static int target = 7;
  aim(&link, &target);
  if (*follow(&link) != 7)
    klee_abort();

  int *small = calloc(4, sizeof(int)), *large = calloc(8, sizeof(int));
  small[2] = 5;
  memcpy(large, small, 4 * sizeof(int));
  free(small);
  int *cursor = move(small + 2, small, large);
  if (*cursor != 5)
    klee_abort();
  free(large);
}
