// status: 0
// A unit test's stand-in for abort.
#include <setjmp.h>
#include <stdlib.h>

static jmp_buf caught;
void abort(void) { longjmp(caught, 1); }

int main(void) {
  if (!setjmp(caught)) abort();
}
