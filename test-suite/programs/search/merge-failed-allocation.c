// klee: --use-merge --malloc-may-fail
// errors: assert
// complete: yes
// no-replay: a native allocation does not fail
// Paths that parted at a failed allocation share their inputs, so merging them would lose some.
#include <assert.h>
#include <errno.h>
#include <klee/klee.h>
#include <stdlib.h>

int main(void) {
  int first = klee_int("first"), second = klee_int("second"), has_failed = 0;
  errno = 0;
  klee_open_merge();
  void *block = malloc(1);
  if (block) {
    klee_assume(first == 1);
  } else {
    klee_assume(second == 1);
    has_failed = 1;
  }
  free(block);
  klee_close_merge();
  assert(!(first == 1 && second == 1 && has_failed));
  assert(!(first == 1 && second == 1 && !has_failed));
  return 0;
}
// RUN: test "$(ls out/*.assert.err | wc -l)" = 2
