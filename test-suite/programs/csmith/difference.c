// The comparison notices an engine that computes another checksum, here through a library.
// RUN: %clang %s -o wrong.bc
// RUN: TMPDIR=$PWD %status 1 klee-dev csmith 1 -- --link-llvm-lib=$PWD/wrong.bc 2>&1 | %check
// CHECK: seed 1: DIFFERS: {{.*}} claims the checksum 0, but the native run gives
// CHECK: 0 programs agree, 1 differ
void add_to_checksum(unsigned long value) {}
