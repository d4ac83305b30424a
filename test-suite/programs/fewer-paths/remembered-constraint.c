// klee: --only-output-states-covering-new
// status: 2
// Two paths come to the loop with the same values, and differ only in what they know of `secret`.
#include <klee/klee.h>
#include <stdlib.h>

static void nothing(void) {}

int main(void) {
  int secret = klee_int("secret"), step = 0;
  if (secret != 77) nothing();
  for (;;) {
    if (klee_range(0, 2, "event")) step = step < 9 ? step + 1 : 0;
    if (step == 9 && secret * 3u == 231) abort(); //~ abort
  }
}
