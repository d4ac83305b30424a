// complete-runs: 2 of 2
// For KLEE a size of zero always means free, while glibc allocates for a null pointer.
// RUN: %clang %s -o a.bc
// RUN: %klee a.bc 2>&1 | grep 'is null:0$'
// RUN: %klee --compat a.bc 2>&1 | grep 'is null:1$'
#include <klee/klee.h>
#include <stdlib.h>

int main(void) { klee_print_expr("is null", realloc(NULL, 0) == NULL); }
