/* Thread-specific values. A deleted key is not handed out again, so none finds a stale value. */
#include "threads.h"
#include "verdict.h"
#include <bits/local_lim.h>

static struct key {
  void (*destructor)(void *);
  bool is_live;
} keys[PTHREAD_KEYS_MAX];
static pthread_key_t created;
static bool has_deleted;
static _Thread_local void *values[PTHREAD_KEYS_MAX];

static bool is_live(pthread_key_t key) { return key < created && keys[key].is_live; }

static void destroy_keys(void) {
  for (int round = 0; round < PTHREAD_DESTRUCTOR_ITERATIONS; round++)
    for (pthread_key_t key = 0; key < created; key++) {
      void *value = pthread_getspecific(key);
      values[key] = NULL;
      if (value && keys[key].destructor)
        keys[key].destructor(value);
    }
}

int pthread_key_create(pthread_key_t *key, void (*destructor)(void *)) {
  if (created == PTHREAD_KEYS_MAX) {
    if (has_deleted)
      __klee_unmodelled("using a deleted key of thread-specific data again");
    return EAGAIN;
  }
  __klee_destroy_keys = destroy_keys;
  keys[created] = (struct key){destructor, true};
  *key = created++;
  return 0;
}

int pthread_key_delete(pthread_key_t key) {
  if (!is_live(key))
    return EINVAL;
  keys[key].is_live = false;
  has_deleted = true;
  return 0;
}

void *pthread_getspecific(pthread_key_t key) { return is_live(key) ? values[key] : NULL; }

int pthread_setspecific(pthread_key_t key, const void *value) {
  if (!is_live(key))
    return EINVAL;
  values[key] = (void *)value;
  return 0;
}
