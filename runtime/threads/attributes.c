/* The attributes of threads. Stacks are the engine's, so only their size counts. */
#include "threads.h"
#include <string.h>

/* The fields lie where musl's other pthread_attr functions leave them alone. */
struct attributes {
  size_t stack_size, guard_size, stack_address;
  int detach_state;
};

int pthread_attr_init(pthread_attr_t *attributes) {
  memset(attributes, 0, sizeof *attributes);
  return pthread_attr_setstacksize(attributes, 8 << 20);
}

int pthread_attr_destroy(pthread_attr_t *attributes) {
  (void)attributes;
  return 0;
}

int pthread_attr_setdetachstate(pthread_attr_t *attributes, int state) {
  if (state != PTHREAD_CREATE_JOINABLE && state != PTHREAD_CREATE_DETACHED)
    return EINVAL;
  ((struct attributes *)attributes)->detach_state = state;
  return 0;
}

int pthread_attr_getdetachstate(const pthread_attr_t *attributes, int *state) {
  *state = ((const struct attributes *)attributes)->detach_state;
  return 0;
}

int pthread_attr_setstacksize(pthread_attr_t *attributes, size_t size) {
  if (size < 16384)
    return EINVAL;
  ((struct attributes *)attributes)->stack_size = size;
  return 0;
}

int pthread_attr_getstacksize(const pthread_attr_t *attributes, size_t *size) {
  *size = ((const struct attributes *)attributes)->stack_size;
  return 0;
}
