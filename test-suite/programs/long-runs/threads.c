// complete-runs: 0 of 2
// A rebuilt path switches threads where it did before, also where one had spun for too long.
// RUN: %clang %s -o a.bc
// RUN: %S/inputs/in-steps.sh %klee a.bc
#include <klee/klee.h>
#include <pthread.h>
#include <stdio.h>

static volatile int is_done;
static volatile unsigned turns;

static void *finish(void *unused) {
  is_done = 1;
  return unused;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, finish, NULL);
  while (!is_done) turns++;
  int count = 0;
  for (int i = 0; i < 2; i++) {
    if (klee_int("value") == (int)turns) count += 1 << i;
    for (volatile int wait = 0; wait < 20000; wait++) {
    }
  }
  printf("path %d %u\n", count, turns);
  return pthread_join(thread, NULL);
}
