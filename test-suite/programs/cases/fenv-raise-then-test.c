// complete: yes
// A flag that the program raises itself must be there when it asks.
#include <fenv.h>
#include <klee/klee.h>

int main(void) {
  unsigned char bad;
  klee_make_symbolic(&bad, sizeof bad, "bad");
  feclearexcept(FE_ALL_EXCEPT);
  if (bad == 1 && feraiseexcept(FE_INVALID) == 0 && !fetestexcept(FE_INVALID))
    klee_abort();
  return 0;
}
