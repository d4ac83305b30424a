// paths: 1
// complete: no
// stderr: klee_get_value took one of several values
// The functions of klee.h that ask, print and prefer.
#include <klee/klee.h>
#include <stdlib.h>

int main(void) {
  int value = klee_range(10, 20, "value"), again = klee_int("value");
  klee_prefer_cex(&value, value == 17);
  klee_prefer_cex(&value, value == 12);
  klee_prefer_cex(&again, again == 4);
  int example = klee_get_value_i32(value);
  if (example < 10 || example >= 20 || klee_is_symbolic(example) || klee_range(5, 6, "one") != 5)
    klee_abort();
  if (klee_is_symbolic(value) == klee_is_replay())
    klee_abort();
  char *block = malloc(24);
  klee_check_memory_access(block + 8, 16);
  if (!klee_is_replay())
    klee_print_expr("size", klee_get_obj_size(block));
  klee_print_expr("again", again);
  klee_print_range("value", value);
  for (int i = 0; i < 2; i++)
    klee_warning_once("only once");
  free(block);
  return 0;
}
// RUN: (cat stderr; ktest-tool out/test000001.ktest) | %check
// CHECK: size:24
// CHECK: again:(ReadLSB w32 0 value_1)
// CHECK: value:(ReadLSB w32 0 value) ~= {{.*}} (in [10, 19])
// CHECK: WARNING ONCE: main: only once
// CHECK-NOT: only once
// CHECK: num objects: 2
// CHECK: object 0: int : 17
// CHECK: object 1: name: 'value'
// CHECK: object 1: int : 4
