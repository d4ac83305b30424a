// complete-runs: 1 of 1
// Each failed check ends its path with its own message and suffix.
// RUN: %clang -fsanitize=undefined,float-divide-by-zero,implicit-conversion,unsigned-integer-overflow -w %s -o a.bc
// RUN: %klee --ubsan-runtime a.bc
// RUN: for file in klee-last/*.err; do echo "${file#*.} $(head -1 $file)"; done | LC_ALL=C sort >found
// RUN: sed -n 's|.*/[/]! \([a-z_]*\) |\1.err Error: |p' %s | LC_ALL=C sort | diff - found
#include <klee/klee.h>
#include <limits.h>

__attribute__((nonnull)) static void needs(void *pointer) {}
__attribute__((returns_nonnull)) static void *gives(void *pointer) { return pointer; }

int main(void) {
  volatile int zero = 0, large = INT_MAX, negative = -1, two = 2;
  volatile unsigned positive = 300;
  volatile double real = 1e30;
  int array[2] = {0}, *volatile null = 0;
  char *bytes = (char *)array;
  switch (klee_range(0, 18, "fault")) {
  case 0: return large + 1;                     //! overflow signed-integer-overflow
  case 1: return positive - 301u > 0;           //! overflow unsigned-integer-overflow
  case 2: return large / zero;                  //! overflow integer division overflow
  case 3: return 1 << large;                    //! overflow shift out of bounds
  case 4: return (int)real;                     //! overflow float-cast-overflow
  case 5: return real / zero > 0;               //! div float-divide-by-zero
  case 6: return *null;                         //! ptr null-pointer-use
  case 7: return *(int *)(bytes + two);         //! ptr misaligned-pointer-use
  case 8: return array[two];                    //! ptr out-of-bounds-index
  case 9: { int varying[zero]; return 0; }      //! ptr non-positive-vla-index
  case 10: return !(null + two);                //! ptr nullptr-with-nonzero-offset
  case 11: { unsigned char byte = positive; return 0; } //! implicit_truncation implicit-unsigned-integer-truncation
  case 12: { unsigned changed = negative; return 0; }   //! implicit_conversion implicit-integer-sign-change
  case 13: needs(null); return 0;               //! nullable_attribute invalid-null-argument
  case 14: return !gives(null);                 //! nullable_attribute invalid-null-return
  case 15: return *(volatile _Bool *)&two;      //! invalid_load load invalid value
  case 16: return __builtin_clz((unsigned)zero); //! invalid_builtin_use invalid-builtin-use
  default: __builtin_unreachable();             //! unreachable_call unreachable-call
  }
}
