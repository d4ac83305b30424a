// A local is used after its function has returned, though another has taken its place.
// RUN: bash %S/inputs/twins.sh '%clang ' '%cc -fsanitize=address' '%klee ' %s ptr 'use after return' 'stack-use-after-return'
#include <klee/klee.h>

static int *volatile kept;

static void keep(int value) {
#ifdef CORRECT
  static
#endif
      int local;
  local = value;
  kept = &local;
}

static int use(int value) {
  int other[1] = {value};
  return value == 3 ? *kept : other[0];
}

int main(void) {
  keep(1);
  return use(klee_int("value")) == 0;
}
