// paths: 1
// klee: --libc=klee
// complete: yes
// The user's code is fully covered although the library function that it calls is not.
// RUN: klee-stats --table-format=csv --user-coverage out | %check
// CHECK: out,100.00,100.00,{{[1-9][0-9]*}},{{[1-9][0-9]?\.}}
// RUN: klee-stats --table-format=csv --file-coverage out | %check --check-prefix=FILES
// FILES:      out,{{.*}}own-coverage.c,100.00,100.00,
// FILES-NEXT: out,(libraries),
#include <stdlib.h>

int main(void) { return strtol("0", NULL, 10); }
