// timeout: 120
// complete-runs: 0 of 1
// each-cflags: -O0 | -O2 | -m32
// The concrete search runs through the POSIX model, and its find replays like any other test.
// RUN: %clang %s -o a.bc && %cc %s -o native
// RUN: klee --posix-runtime --only-output-states-covering-new --exit-on-error-type=Assert --disable-solver-stage=parity \
// RUN:   --max-time=50s --log=klee::search=debug --output-dir=out a.bc --sym-arg 6 --sym-stdin 8 2>&1 | %check
// RUN: error=$(echo out/*.assert.err) && test=${error%%.assert.err} && \
// RUN:   (klee-replay ./native $test.ktest 2>&1 || true) | grep 'Assertion.*failed' && \
// RUN:   grep -q 'Read w8 7 stdin' $test.kquery
// CHECK: find ending=Fault
// CHECK: ASSERTION FAIL
// CHECK: exploration incomplete
#include "inputs/checksum.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

int main(int count, char **arguments) {
  uint8_t input[8];
  if (strcmp(arguments[1], "--mix") != 0 || fread(input, 1, sizeof input, stdin) != sizeof input)
    return 1;
  assert(!has_checksum(input));
  return 0;
}
