// paths: 1
// complete: no
// Every thread's copy of a variable has the alignment that it was declared with.
#include <klee/klee.h>
#include <pthread.h>
#include <stdint.h>

static _Thread_local _Alignas(4096) char page[3];

static void *check(void *unused) {
  volatile uintptr_t address = (uintptr_t)page;
  if (address % 4096)
    klee_abort();
  return NULL;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, check, NULL);
  pthread_join(thread, NULL);
  check(NULL);
}
