// cflags: -O2
// klee: --check=signed-overflow
// errors: overflow
// tests: 2
// complete: yes
// In optimised code an overflow counts where its result is used, also once it has become a shift.
#include <klee/klee.h>

__attribute__((noinline)) int guarded(int value) { return value < 1000 ? value + 7 : 0; }
__attribute__((noinline)) int scaled(int value) { return value * 8; }

int main(void) {
  klee_print_expr("guarded", guarded(klee_int("guarded")));
  klee_print_expr("scaled", scaled(klee_int("scaled")));
  return 0;
}
