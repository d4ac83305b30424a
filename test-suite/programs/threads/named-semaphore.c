// status: 0
// A named semaphore counts like any other, and keeps its value while it is closed.
#include <assert.h>
#include <fcntl.h>
#include <semaphore.h>

int main(void) {
  const char *name = "/klee-test-named-semaphore";
  sem_t *semaphore = sem_open(name, O_CREAT | O_EXCL, 0600, 1);
  assert(sem_trywait(semaphore) == 0 && sem_trywait(semaphore) == -1);
  assert(sem_close(semaphore) == 0);
  semaphore = sem_open(name, 0);
  assert(sem_trywait(semaphore) == -1 && sem_post(semaphore) == 0 && sem_wait(semaphore) == 0);
  assert(sem_close(semaphore) == 0 && sem_unlink(name) == 0);
  assert(sem_open(name, 0) == SEM_FAILED);
}
