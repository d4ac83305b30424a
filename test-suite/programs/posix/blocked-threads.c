// klee: --posix-runtime
// args: --sym-arg 0
// paths: 1
// complete: no
// stderr-not: never comes
// A thread that waits in a system call goes on once another has done what it waits for.
#include "inputs/check.h"
#include <arpa/inet.h>
#include <pthread.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/socket.h>

enum { MORE_THAN_A_PIPE = 100000 };
static int ends[2], listener, instance;
static struct sockaddr_in address = {AF_INET};

static void *call(void *function) {
  ((void (*)(void))function)();
  return NULL;
}

// In the engine the sleep ends only when the new thread waits.
static void run_both(void (*waits)(void), void (*releases)(void)) {
  pthread_t thread;
  OK(pthread_create(&thread, NULL, call, waits));
  usleep(1000);
  releases();
  OK(pthread_join(thread, NULL));
}

static void write_much(void) {
  static char bytes[MORE_THAN_A_PIPE];
  assert(write(ends[1], bytes, sizeof bytes) == sizeof bytes);
}

static void read_much(void) {
  static char bytes[MORE_THAN_A_PIPE];
  for (long left = sizeof bytes; left > 0;)
    left -= read(ends[0], bytes, left);
}

static void read_end(void) { assert(READS(ends[0], "")); }
static void replace_writer(void) { dup2(STDIN_FILENO, ends[1]); }
static void shut_down(void) { OK(shutdown(ends[1], SHUT_WR)); }
static void receive_two(void) { assert(recv(ends[0], (char[2]){}, 2, MSG_WAITALL) == 2); }

static void send_singly(void) {
  assert(write(ends[1], "a", 1) == 1 && !usleep(1000) && write(ends[1], "b", 1) == 1);
}

static void read_fifo(void) { assert(HOLDS("fifo", "text")); }
static void write_fifo(void) { put("fifo", "text"); }
static void greet(void) { assert(write(accept(listener, NULL, NULL), "hi", 2) == 2); }

static void be_greeted(void) {
  int client = socket(AF_INET, SOCK_STREAM, 0);
  assert(!connect(client, &address, sizeof address) && READS(client, "hi"));
}

static void await_event(void) { assert(epoll_wait(instance, &(struct epoll_event){}, 1, -1) == 1); }

static void add_event(void) {
  OK(epoll_ctl(instance, EPOLL_CTL_ADD, ends[0], &(struct epoll_event){EPOLLOUT}));
}

static sigset_t awaited;

static void await_signal(void) { assert(sigwaitinfo(&awaited, NULL) > 0); }
static void send_signal(void) { OK(kill(getpid(), SIGUSR1)); }
static void set_alarm(void) { ualarm(1000, 0); }

int main(void) {
  OK(pipe(ends));
  run_both(write_much, read_much);
  run_both(read_end, replace_writer);
  OK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
  run_both(receive_two, send_singly);
  run_both(read_end, shut_down);
  OK(mkfifo("fifo", 0600));
  run_both(read_fifo, write_fifo);
  run_both(write_fifo, read_fifo);

  listener = socket(AF_INET, SOCK_STREAM, 0);
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  OK(bind(listener, &address, sizeof address));
  OK(listen(listener, 1) | getsockname(listener, &address, &(socklen_t){sizeof address}));
  run_both(greet, be_greeted);
  instance = epoll_create1(0);
  run_both(await_event, add_event);

  sigaddset(&awaited, SIGUSR1);
  sigaddset(&awaited, SIGALRM);
  OK(sigprocmask(SIG_BLOCK, &awaited, NULL));
  run_both(await_signal, send_signal);
  run_both(await_signal, set_alarm);
}
