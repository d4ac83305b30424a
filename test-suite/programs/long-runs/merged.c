// Paths that have merged are explored again from the start of their region, and none is lost.
// RUN: %clang %s -o a.bc
// RUN: klee --use-merge --output-dir=run --max-tests=1 a.bc
// RUN: klee --resume run 2>&1 | %check
// CHECK-DAG: some tests may repeat
// CHECK-DAG: exploration complete
// RUN: test "$(ls run/*.assert.err | wc -l)" = 2
#include <assert.h>
#include <klee/klee.h>

int main(void) {
  int count = 0;
  klee_open_merge();
  for (int i = 0; i < 3; i++)
    if (klee_int("flag")) count++;
  klee_close_merge();
  assert(count != 3);
  assert(count != 0);
  return 0;
}
