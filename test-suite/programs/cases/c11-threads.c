// errors: assert
// complete: no
// A C11 thread adds to a total under a mutex and returns a result.
#include <assert.h>
#include <klee/klee.h>
#include <threads.h>

static mtx_t lock;
static int total = 5;

static int add(void *amount) {
  mtx_lock(&lock);
  total += *(unsigned char *)amount;
  mtx_unlock(&lock);
  return 7;
}

int main(void) {
  unsigned char amount;
  klee_make_symbolic(&amount, sizeof amount, "amount");
  thrd_t worker;
  int result;
  if (mtx_init(&lock, mtx_plain) != thrd_success || thrd_create(&worker, add, &amount) != thrd_success)
    return 1;
  if (thrd_join(worker, &result) != thrd_success || result != 7)
    klee_abort();
  if (total == 50)
    assert(0 && "goal");
  return 0;
}
