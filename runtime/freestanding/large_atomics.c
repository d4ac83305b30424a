/* libatomic's operations, which compilers call for objects that no instruction can take whole.
 * Library code is never preempted, so they need no lock. */
#include <stdbool.h>
#include <string.h>

#include "threads/scheduler.h"

/* The compiler has built-ins of these names. The last arguments are memory orders. */
void load(size_t size, const void *object, void *result, int) __asm__("__atomic_load");
void store(size_t size, void *object, const void *value, int) __asm__("__atomic_store");
void exchange(size_t size, void *object, const void *value, void *old, int)
    __asm__("__atomic_exchange");
bool compare_exchange(size_t size, void *object, void *expected, const void *value, int, int)
    __asm__("__atomic_compare_exchange");

static void synchronise(const void *object) {
  __klee_thread_preempt();
  __klee_thread_acquire(object);
  __klee_thread_release(object);
}

void load(size_t size, const void *object, void *result, int) {
  synchronise(object);
  memmove(result, object, size);
}

void store(size_t size, void *object, const void *value, int) {
  synchronise(object);
  memmove(object, value, size);
}

void exchange(size_t size, void *object, const void *value, void *old, int) {
  /* `old` may be `value`. */
  char previous[size];
  load(size, object, previous, __ATOMIC_SEQ_CST);
  memmove(object, value, size);
  memmove(old, previous, size);
}

bool compare_exchange(size_t size, void *object, void *expected, const void *value, int, int) {
  synchronise(object);
  if (memcmp(object, expected, size) != 0) {
    memmove(expected, object, size);
    return false;
  }
  memmove(object, value, size);
  return true;
}
