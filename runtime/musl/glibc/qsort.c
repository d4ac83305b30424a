/* A merge sort: stable like glibc's, with the same comparisons, and close to the fewest of them. */
#include "libc/engine.h"
#include <stdlib.h>
#include <string.h>

struct sort {
  size_t size;
  int (*compare)(const void *, const void *);
  int (*compare_with)(const void *, const void *, void *);
  void *context;
  char *scratch;
};

static bool are_in_order(const struct sort *sort, const void *left, const void *right) {
  return fork_on((sort->compare ? sort->compare(left, right)
                                : sort->compare_with(left, right, sort->context)) <= 0);
}

static void merge_sort(const struct sort *sort, char *items, size_t count) {
  if (count < 2)
    return;
  size_t size = sort->size;
  char *middle = items + count / 2 * size, *end = items + count * size;
  merge_sort(sort, items, count / 2);
  merge_sort(sort, middle, count - count / 2);

  char *left = items, *right = middle, *merged = sort->scratch;
  for (; left != middle && right != end; merged += size) {
    char **taken = are_in_order(sort, left, right) ? &left : &right;
    memcpy(merged, *taken, size);
    *taken += size;
  }
  merged = mempcpy(merged, left, middle - left);
  memcpy(items, sort->scratch, merged - sort->scratch);
}

static void run(struct sort sort, void *items, size_t count) {
  if (count < 2)
    return;
  if (!(sort.scratch = malloc(count * sort.size)))
    __klee_unsupported("sorting an array too large to copy");
  merge_sort(&sort, items, count);
  free(sort.scratch);
}

void qsort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *)) {
  run((struct sort){size, .compare = compare}, items, count);
}

void qsort_r(void *items, size_t count, size_t size,
             int (*compare)(const void *, const void *, void *), void *context) {
  run((struct sort){size, .compare_with = compare, .context = context}, items, count);
}
