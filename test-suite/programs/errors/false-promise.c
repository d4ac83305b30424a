// paths: 1
// complete: yes
// A condition that the program promises to the compiler must hold.
#include <klee/klee.h>

int main(void) {
  int count = klee_range(0, 10, "count");
  __builtin_assume(count < 10);
  __builtin_assume(count < 9); //~ exec
}
