// each-cflags: -O0 | -O2
// paths: 1
// complete: no
// stderr: the exception flags of arithmetic in MXCSR
// MXCSR has the processor's first modes, and can be saved and restored. Its flags are a loss.
#include <klee/klee.h>
#include <xmmintrin.h>

int main(void) {
  _mm_setcsr(_mm_getcsr());
  if ((_mm_getcsr() & ~_MM_EXCEPT_MASK) != (_MM_MASK_MASK | _MM_ROUND_NEAREST))
    klee_abort();
}
