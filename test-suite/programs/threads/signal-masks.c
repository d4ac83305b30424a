// each-cflags: -DCASE=masks | -DCASE=one_waiter | -DCASE=handlers | -DCASE=interruptions | -DCASE=children | -DCASE=jumps | -DCASE=ids
// paths: 1
// complete: no
// stderr-not: unmodelled
// Each thread has its own mask, and a signal goes to a thread that takes it.
#define _GNU_SOURCE
#include <errno.h>
#include <klee/klee.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : klee_abort())

static pthread_t worker;
static volatile pthread_t handled_by;
static sem_t done, never;

static void mask(int how, int number) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, number);
  pthread_sigmask(how, &set, NULL);
}

static int is_blocked(int number) {
  sigset_t set;
  pthread_sigmask(0, NULL, &set);
  return sigismember(&set, number);
}

static int is_pending(int number) {
  sigset_t set;
  sigpending(&set);
  return sigismember(&set, number);
}

static void note(int number) { handled_by = pthread_self(); }

static void start(void *(*work)(void *)) {
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = note}, NULL);
  pthread_create(&worker, NULL, work, NULL);
}

static void *change_mask(void *unused) {
  CHECK(is_blocked(SIGUSR1) && !is_pending(SIGUSR1));
  mask(SIG_UNBLOCK, SIGUSR1);
  mask(SIG_BLOCK, SIGUSR2);
  raise(SIGUSR2);
  return NULL;
}

static void masks(void) {
  sigjmp_buf place;
  mask(SIG_BLOCK, SIGUSR1);
  raise(SIGUSR1);
  start(change_mask);
  pthread_join(worker, NULL);
  if (!sigsetjmp(place, 1)) {
    mask(SIG_BLOCK, SIGHUP);
    siglongjmp(place, 1);
  }
  CHECK(is_blocked(SIGUSR1) && !is_blocked(SIGUSR2) && !is_blocked(SIGHUP));
  CHECK(is_pending(SIGUSR1) && !is_pending(SIGUSR2) && !handled_by);
}

static void *await_signals(void *unused) {
  const int expected[] = {SIGTERM, SIGINT, SIGALRM, SIGCHLD, SIGALRM};
  sigset_t all;
  sigfillset(&all);
  for (int index = 0, number; index < 5; index++) {
    CHECK(sigwait(&all, &number) == 0 && number == expected[index]);
    sem_post(&done);
  }
  return NULL;
}

static void one_waiter(void) {
  const struct itimerval soon = {.it_value.tv_usec = 1000};
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, NULL);
  start(await_signals);
  kill(getpid(), SIGTERM);
  sem_wait(&done);
  pthread_kill(worker, SIGINT);
  sem_wait(&done);
  setitimer(ITIMER_REAL, &soon, NULL);
  sem_wait(&done);
  if (fork() == 0)
    _exit(0);
  sem_wait(&done);
  setitimer(ITIMER_REAL, &soon, NULL);
  CHECK(usleep(50000) == 0);
  pthread_join(worker, NULL);
}

static void *await_handler(void *unused) {
  while (!handled_by)
    sched_yield();
  return NULL;
}

static void *signal_process(void *unused) {
  /* glibc blocks all signals in a thread while it creates another. */
  sem_wait(&done);
  kill(getpid(), SIGUSR1);
  return await_handler(NULL);
}

static void handlers(void) {
  start(signal_process);
  sem_post(&done);
  pthread_join(worker, NULL);
  CHECK(handled_by == pthread_self());
  handled_by = 0;
  start(await_handler);
  mask(SIG_BLOCK, SIGUSR1);
  kill(getpid(), SIGUSR1);
  pthread_join(worker, NULL);
  CHECK(handled_by == worker);
  CHECK(pthread_kill(pthread_self(), 0) == 0 && pthread_kill(pthread_self(), 99) == EINVAL);
}

static void *wait_in_calls(void *unused) {
  int ends[2];
  pipe(ends);
  CHECK(read(ends[0], &(char){0}, 1) == -1 && errno == EINTR);
  CHECK(sem_wait(&never) == -1 && errno == EINTR);
  CHECK(pause() == -1 && handled_by == pthread_self());
  sem_post(&done);
  return NULL;
}

static void interruptions(void) {
  start(wait_in_calls);
  while (usleep(1000), sem_trywait(&done))
    pthread_kill(worker, SIGUSR1);
  pthread_join(worker, NULL);
}

static void *fork_child(void *unused) {
  int status;
  mask(SIG_BLOCK, SIGUSR2);
  if (fork() == 0) {
    kill(getpid(), SIGUSR2);
    pthread_kill(pthread_self(), SIGUSR1);
    _exit(is_pending(SIGUSR2) && handled_by == pthread_self() ? 7 : 1);
  }
  CHECK(wait(&status) > 0 && WEXITSTATUS(status) == 7);
  return NULL;
}

static void children(void) {
  start(fork_child);
  pthread_join(worker, NULL);
}

static _Atomic int turn;

static void *spin_with_own_mask(void *unused) {
  mask(SIG_BLOCK, SIGUSR2);
  for (turn = 1; turn != 2;)
    ;
  return NULL;
}

// The threads take turns without a pause, so only the engine knows whose mask a jump saves.
static void jumps(void) {
  sigjmp_buf buffer;
  start(spin_with_own_mask);
  while (turn != 1)
    ;
  if (!sigsetjmp(buffer, 1)) {
    mask(SIG_BLOCK, SIGHUP);
    siglongjmp(buffer, 1);
  }
  CHECK(!is_blocked(SIGUSR2) && !is_blocked(SIGHUP));
  turn = 2;
  pthread_join(worker, NULL);
}

static void *signal_own_id(void *unused) {
  CHECK(gettid() != getpid());
  CHECK(tgkill(getpid(), gettid(), SIGUSR1) == 0 && handled_by == pthread_self());
  if (fork() == 0)
    _exit(gettid() == getpid());
  int status;
  CHECK(wait(&status) > 0 && WEXITSTATUS(status) == 1);
  return NULL;
}

static void ids(void) {
  start(signal_own_id);
  pthread_join(worker, NULL);
  CHECK(gettid() == getpid());
}

int main(void) {
  sem_init(&done, 0, 0);
  sem_init(&never, 0, 0);
  CASE();
}
