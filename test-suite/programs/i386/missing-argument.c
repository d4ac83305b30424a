// cflags: -m32
// paths: 1
// complete: yes
// no-replay: a native run reads whatever is on the stack
// A long is half of what %lld reads.
#include <klee/klee.h>
#include <stdio.h>

int main(void) {
  const char *format = "%ld\n";
  if (klee_int("is_wide"))
    format = "%lld\n";
  printf(format, 1L); //~ ptr
}
