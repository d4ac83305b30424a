// complete-runs: 1 of 1
// RUN: %clang %s -o a.bc
// RUN: %klee '--function-alias=fail.*:succeed' --exit-on-error a.bc 2>&1 | %check
// CHECK: KLEE: function-alias: replaced @fail_now (matching 'fail.*') with @succeed
// CHECK: completed paths = 1
// RUN: %status 1 %klee --function-alias=fail_now:main a.bc 2>&1 | %check --check-prefix=TYPE
// TYPE: KLEE: WARNING: function-alias: @fail_now could not be replaced with @main: return type
// TYPE-NEXT: KLEE: ERROR: function-alias: no (replacable) match for 'fail_now' found
#include <klee/klee.h>

void fail_now(void) { klee_abort(); }
void succeed(void) {}

int main(void) { fail_now(); }
