// klee: --max-len=1 --max-preemptions=9
// status: 2
// complete: yes
// A thread that has ended keeps only its result, and only until it is joined or detached. After
// that it cannot be joined.
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

static void *ignore(void *argument) { return NULL; }
static void *allocate(void *argument) { return malloc(8); } //~ leak
static void *allocate_unclaimed(void *argument) { return malloc(8); }

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  pthread_t thread;
  switch (size ? data[0] : 0) {
  case 1:
    pthread_create(&thread, NULL, ignore, malloc(4)); //~ leak
    return pthread_join(thread, NULL);
  case 2:
    pthread_create(&thread, NULL, allocate, NULL);
    return pthread_join(thread, NULL);
  case 3:
    return pthread_create(&thread, NULL, allocate_unclaimed, NULL);
  case 4:
    pthread_create(&thread, NULL, ignore, NULL);
    pthread_join(thread, NULL);
    return pthread_join(thread, NULL); //~ ptr
  case 5:
    pthread_create(&thread, NULL, ignore, NULL);
    pthread_detach(thread);
    return pthread_join(thread, NULL); //~ ptr
  }
  return 0;
}
