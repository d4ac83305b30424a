// klee: --only-output-states-covering-new
// status: 2
// The loop's limit gives its count of rounds for all inputs but one.
#include <assert.h>
#include <klee/klee.h>

int main(void) {
  unsigned limit = klee_int("limit"), at = 0;
  for (; at < limit; at++)
    if (at == 70000 && limit == 90000)
      break;
  assert(at == limit); //~ assert
}
