// cflags: -O2
// errors: overshift
// complete: yes
// In optimised code an overshift is a finding once its result is used.
#include <klee/klee.h>

__attribute__((noinline)) unsigned bit(unsigned position) { return 1u << position; }

int main(void) { return (int)(bit(klee_range(0, 40, "position")) % 7); }
