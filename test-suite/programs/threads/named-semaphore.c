// status: 0
// A named semaphore counts like any other, and opening its name again gives the same one.
#include <assert.h>
#include <fcntl.h>
#include <semaphore.h>

int main(void) {
  const char *name = "/klee-test-named-semaphore";
  sem_t *first = sem_open(name, O_CREAT | O_EXCL, 0600, 1), *second = sem_open(name, 0);
  assert(first != SEM_FAILED && second == first);
  assert(sem_trywait(first) == 0 && sem_trywait(second) == -1);
  assert(sem_post(second) == 0 && sem_wait(first) == 0);
  assert(sem_close(first) == 0 && sem_close(second) == 0 && sem_unlink(name) == 0);
  assert(sem_open(name, 0) == SEM_FAILED);
}
