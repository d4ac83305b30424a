// paths: 2
// complete: no
// stderr: threads ran in one schedule only
// Every primitive, in a program whose result is the same in every schedule.
#include <errno.h>
#include <klee/klee.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

enum { WORKERS = 3 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_barrier_t barrier;
static pthread_key_t key;
static sem_t finished;
static int turn, order, total, initialised, ends[2];
static atomic_int destroyed, is_started;
static _Thread_local int own = 5;

static void expect(int holds) {
  if (!holds)
    klee_abort();
}

static void initialise(void) { initialised++; }
static void destroy(void *value) { destroyed += value == &own; }

static void *work(void *argument) {
  int number = *(int *)argument;
  own += number;
  errno = number;
  while (!is_started) {
  }
  pthread_once(&once, initialise);
  pthread_setspecific(key, &own);
  pthread_barrier_wait(&barrier);
  pthread_mutex_lock(&mutex);
  while (turn != WORKERS - 1 - number)
    pthread_cond_wait(&changed, &mutex);
  turn++;
  order = order * 10 + number;
  pthread_cond_broadcast(&changed);
  pthread_mutex_unlock(&mutex);
  pthread_rwlock_wrlock(&rwlock);
  total += own;
  pthread_rwlock_unlock(&rwlock);
  expect(errno == number);
  sem_post(&finished);
  return argument;
}

static void *send(void *byte) {
  usleep(1000);
  expect(write(ends[1], byte, 1) == 1);
  return NULL;
}

int main(void) {
  pthread_t threads[WORKERS], sender;
  int numbers[WORKERS] = {0, 1, 2};
  pthread_key_create(&key, destroy);
  pthread_barrier_init(&barrier, NULL, WORKERS);
  sem_init(&finished, 0, 0);
  for (int i = 0; i < WORKERS; i++)
    pthread_create(&threads[i], NULL, work, &numbers[i]);
  is_started = 1;
  for (int i = 0; i < WORKERS; i++) {
    void *result;
    sem_wait(&finished);
    expect(pthread_join(threads[i], &result) == 0 && result == &numbers[i]);
  }
  expect(order == 210 && total == 18 && own == 5 && initialised == 1 && destroyed == WORKERS);

  struct timespec soon;
  clock_gettime(CLOCK_REALTIME, &soon);
  soon.tv_nsec = 999999999;
  expect(sem_timedwait(&finished, &soon) == -1 && errno == ETIMEDOUT);

  static char sent, received;
  klee_make_symbolic(&sent, 1, "sent");
  expect(pipe(ends) == 0);
  pthread_create(&sender, NULL, send, &sent);
  pthread_detach(sender);
  expect(read(ends[0], &received, 1) == 1 && received == sent);
  if (received == 'x')
    return 1;
  return 0;
}
