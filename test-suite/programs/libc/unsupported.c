// errors: exec
// complete: no
// stderr: feenableexcept
// A function that cannot work is named, and not called natively.
#define _GNU_SOURCE
#include <fenv.h>

int main(void) { return feenableexcept(FE_INVALID); }
