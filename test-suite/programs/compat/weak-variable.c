// complete-runs: 1 of 2
// A linker makes an undefined weak variable null; KLEE refuses the program, and files that too.
// RUN: %clang %s -o a.bc
// RUN: %klee --exit-on-error a.bc
// RUN: %status 1 %klee --compat --output-dir=out a.bc 2>&1 | %check
// RUN: %check < out/warnings.txt
// CHECK: KLEE: ERROR: Unable to load symbol(optional_setting) while initializing globals
// CHECK-NOT: ERROR
extern int optional_setting __attribute__((weak));

int main(void) { return &optional_setting ? optional_setting : 0; }
