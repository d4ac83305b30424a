// paths: 1
// complete: yes
// A timer expires while the program waits for a semaphore or a lock, and a handler interrupts
// sem_wait unless it asks for a restart.
#include <errno.h>
#include <klee/klee.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : klee_abort())

static sem_t semaphore;

static void do_nothing(int number) {}

static void post(int number) { sem_post(&semaphore); }

static void handle(int number, void (*handler)(int), int flags) {
  sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL);
}

int main(void) {
  sem_init(&semaphore, 0, 0);
  handle(SIGALRM, do_nothing, 0);
  ualarm(200000, 0);
  CHECK(sem_wait(&semaphore) == -1 && errno == EINTR);

  handle(SIGALRM, post, SA_RESTART);
  ualarm(200000, 0);
  CHECK(sem_wait(&semaphore) == 0);

  handle(SIGCHLD, do_nothing, 0);
  if (fork() == 0) {
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    handle(SIGALRM, SIG_DFL, 0);
    ualarm(200000, 0);
    for (;;)
      pthread_mutex_lock(&mutex);
  }
  int status;
  CHECK(sem_wait(&semaphore) == -1 && errno == EINTR);
  CHECK(wait(&status) > 0 && WTERMSIG(status) == SIGALRM);
  return 0;
}
