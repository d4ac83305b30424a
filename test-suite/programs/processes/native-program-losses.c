// complete-runs: 0 of 1
// A native program sees one value of its arguments and changes no file, nor does it
// get a priority or keep a job running. Each is counted.
// RUN: %clang %s -o a.bc
// RUN: %klee a.bc 2>&1 | %check
// RUN: test ! -e made
// CHECK-DAG: arguments of a program that runs natively
// CHECK-DAG: the program /bin/sh was denied openat
// CHECK-DAG: a changed priority
// CHECK-DAG: the background jobs
#include <klee/klee.h>
#include <stdlib.h>
#include <unistd.h>

int main(void) {
  char command[] = "echo ? >made";
  command[5] = 'a' + klee_range(0, 3, "letter");
  system("sleep 20 &");
  nice(1);
  return system(command) == 0;
}
