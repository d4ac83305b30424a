// complete-runs: 1 of 1
// The input of a finding has the calls that failed on its path, and no others.
// RUN: %clang %s -o a.bc
// RUN: %klee --malloc-may-fail --posix-runtime --output-dir=out a.bc --max-fail 1 2>&1 | %check
// RUN: jq -e '[.findings[].inputs | length] == [2]' out/summary.json
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

int main(void) {
  char byte, *first = malloc(1);
  // CHECK:      = input:
  // CHECK-NEXT: failing allocation = the call at {{.*}}failing-call.c:[[#@LINE+1]]
  char *second = malloc(1);
  int zeros = open("/dev/zero", O_RDONLY);
  if (!first || read(zeros, &byte, 1) != 1)
    return 0;
  // CHECK-NEXT: failing read = the call at {{.*}}failing-call.c:[[#@LINE+1]]
  if (read(zeros, &byte, 1) != 1)
    *second = 0;
}
