// klee: --max-preemptions=1
// status: 0
// Frames give their room back, and a thread has the stack that it asks for.
#include <pthread.h>

static void nest(int depth) {
  volatile char scratch[1 << 20];
  scratch[0] = 0;
  if (depth) nest(depth - 1);
}

static void *work(void *unused) { return nest(20), unused; }

int main(void) {
  for (int round = 1; round < 40; round++) {
    volatile char array[round << 14];
    array[0] = 0;
    nest(5);
  }
  pthread_t thread;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 32 << 20);
  pthread_create(&thread, &attributes, work, NULL);
  return pthread_join(thread, NULL);
}
