// Every function of klee.h links natively, and the inputs arrive in order.
// RUN: %cc -fsanitize=address %s -o native
// RUN: echo '{"args": ["a.bc"], "objects": [{"name": "unnamed", "text": "ab"}, \
// RUN:   {"name": "int", "int": -7, "size": 4}, {"name": "range", "int": 4, "size": 4}, \
// RUN:   {"name": "klee_choose", "int": 2, "size": 8}]}' | ktest-tool --from-json - t.ktest
// RUN: KTEST_FILE=t.ktest %status 5 ./native 2>&1 | %check
// RUN: echo t.ktest | %status 5 ./native 2>&1 | grep 'KTEST_FILE not set, please enter'
// RUN: KTEST_FILE=t.ktest not --crash ./native assert 2>&1 | grep ": Assertion .count == 1' failed"
// RUN: KTEST_FILE=t.ktest not --crash ./native report 2>&1 | grep 'ERROR: f.c:3: text (mine)'
// RUN: KTEST_FILE=t.ktest not ./native overrun 2>&1 | grep 'AddressSanitizer: stack-buffer-overflow'
// CHECK: WARNING: always
// CHECK-NEXT: WARNING: first
// CHECK-NOT: second
#include <errno.h>
#include <klee/klee.h>
#include <string.h>

int main(int count, char **arguments) {
  char text[2];
  errno = EDOM;
  klee_make_symbolic(text, sizeof text, NULL);
  klee_assert(klee_get_errno() == EDOM && memcmp(text, "ab", 2) == 0);
  klee_assert(klee_int("int") == -7);
  klee_assert(klee_range(9, 10, "takes no object") == 9);
  klee_assert(klee_range(0, 5, "range") == 4);
  klee_assert(klee_choose(3) == 2);
  klee_assume(text[0] == 'a');

  klee_assert(klee_is_replay() && !klee_is_symbolic(text[0]));
  klee_assert(klee_get_valuef(1.5f) == 1.5f && klee_get_valued(2.5) == 2.5);
  klee_assert(klee_get_valuel(-3) == -3 && klee_get_valuell(4) == 4);
  klee_assert(klee_get_value_i32(5) == 5 && klee_get_value_i64(1L << 40) == 1L << 40);

  klee_assert(klee_get_obj_size(text) == sizeof text);
  klee_check_memory_access(text, sizeof text);
  int *device = (int *)0x10000ffc;
  klee_define_fixed_object(device, 2 * sizeof *device);
  klee_define_fixed_object(device + 2, sizeof *device);
  klee_assert(device[0] == 0 && device[2] == 0);

  klee_mark_global(text);
  klee_prefer_cex(text, 0);
  klee_posix_prefer_cex(text, 0);
  klee_set_forking(0);
  klee_open_merge();
  klee_close_merge();
  klee_print_expr("value", 1);
  klee_print_range("value", 1);
  klee_warning("always");
  klee_warning_once("first");
  klee_warning_once("second");
  klee_stack_trace();

  const char *ending = count > 1 ? arguments[1] : "";
  if (strcmp(ending, "report") == 0) klee_report_error("f.c", 3, "text", "mine");
  if (strcmp(ending, "overrun") == 0) klee_check_memory_access(text, sizeof text + 1);
  klee_assert(count == 1);
  klee_silent_exit(5);
}
