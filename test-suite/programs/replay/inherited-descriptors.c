// As in the model, a replayed program starts with the three standard descriptors and no others.
// RUN: %cc %s -o program && ktest-gen word --bout-file test
// RUN: { klee-replay program test; klee-replay --no-sandbox program test; } 3</dev/null 2>&1 | %check
// CHECK-COUNT-2: the first free descriptor is 3
#include <stdio.h>
#include <unistd.h>

int main(void) { printf("the first free descriptor is %d\n", dup(1)); }
