// complete-runs: 0 of 1
// A cut path can reach earlier code by longjmp, and code that no call names by a new thread.
// RUN: %clang %s -o a.bc && %klee --search=bfs --max-instructions=200000 --output-dir=out a.bc
// RUN: %S/inputs/reasons out | %check
#include <klee/klee.h>
#include <pthread.h>
#include <setjmp.h>

jmp_buf back;
volatile int sink;

static void *work(void *argument) {
  sink = 1; // CHECK: [[#@LINE]]:time
  return argument;
}

int main(void) {
  pthread_t thread;
  if (sink)
    sink = 2; // CHECK-SAME: [[#@LINE]]:infeasible
  if (setjmp(back))
    return 3; // CHECK-SAME: [[#@LINE]]:time
  while (!sink) {}
  pthread_create(&thread, 0, work, 0);
  longjmp(back, 1);
}
