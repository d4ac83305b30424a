// klee: --posix-runtime
// args: --sym-arg 0
// paths: 1
// complete: yes
// Pipes carry bytes in order, end, fill up, and tell poll and select so.
#include "inputs/check.h"
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/select.h>
#include <sys/uio.h>

static int events(int file) {
  struct pollfd watched = {file, POLLIN | POLLOUT, 0};
  assert(poll(&watched, 1, 1) == (watched.revents != 0));
  return watched.revents;
}

static void watch_with_epoll(void) {
  int ends[2], instance = epoll_create1(0);
  struct epoll_event found[2], wanted = {EPOLLIN | EPOLLONESHOT, {.u32 = 7}};
  OK(pipe(ends) | epoll_ctl(instance, EPOLL_CTL_ADD, ends[0], &wanted));
  FAILS(epoll_ctl(instance, EPOLL_CTL_ADD, ends[0], &wanted), EEXIST);
  FAILS(epoll_ctl(instance, EPOLL_CTL_DEL, ends[1], NULL), ENOENT);
  FAILS(epoll_ctl(instance, EPOLL_CTL_ADD, creat("file", 0600), &wanted), EPERM);
  assert(epoll_wait(instance, found, 2, 1) == 0 && write(ends[1], "x", 1) == 1);
  assert(events(instance) == POLLIN && epoll_wait(instance, found, 2, -1) == 1);
  assert(found[0].events == EPOLLIN && found[0].data.u32 == 7);
  OK(epoll_wait(instance, found, 2, 0) | epoll_ctl(instance, EPOLL_CTL_MOD, ends[0], &wanted));
  assert(events(instance) == POLLIN);
  closefrom(ends[0]);
  assert(epoll_wait(instance, found, 2, 0) == 0 && events(ends[1]) == POLLNVAL);
}

int main(void) {
  watch_with_epoll();
  int ends[2], waiting;
  char first[2], second[2];
  OK(pipe(ends));
  assert(events(ends[0]) == 0 && events(ends[1]) == POLLOUT && events(77) == POLLNVAL);
  assert(write(ends[1], "ab", 2) == 2);
  assert(readv(ends[0], (struct iovec[]){{first, 2}, {second, 2}}, 2) == 2 && first[1] == 'b');
  assert(write(ends[1], "c", 1) == 1 && write(ends[1], "d", 1) == 1);
  assert(ioctl(ends[0], FIONREAD, &waiting) == 0 && waiting == 2);
  FAILS(lseek(ends[0], 0, SEEK_SET), ESPIPE);

  fd_set reading, writing;
  FD_ZERO(&reading);
  FD_SET(ends[0], &reading);
  FD_SET(ends[1], &reading);
  writing = reading;
  assert(select(ends[1] + 1, &reading, &writing, NULL, NULL) == 2);
  assert(FD_ISSET(ends[0], &reading) && !FD_ISSET(ends[1], &reading) && FD_ISSET(ends[1], &writing));

  int copy = dup(ends[1]);
  OK(close(ends[1]));
  assert(events(ends[0]) == POLLIN);
  OK(close(copy));
  assert(events(ends[0]) == (POLLIN | POLLHUP) && READS(ends[0], "cd") && READS(ends[0], ""));

  static char page[4096];
  OK(pipe2(ends, O_NONBLOCK));
  FAILS(read(ends[0], page, 1), EAGAIN);
  while (write(ends[1], page, sizeof page) > 0)
    continue;
  assert(errno == EAGAIN && events(ends[1]) == 0);
  OK(close(ends[0]));
  signal(SIGPIPE, SIG_IGN);
  FAILS(write(ends[1], "x", 1), EPIPE);

  OK(mkfifo("fifo", 0600));
  FAILS(open("fifo", O_WRONLY | O_NONBLOCK), ENXIO);
  int reader = open("fifo", O_RDONLY | O_NONBLOCK);
  put("fifo", "named");
  assert(READS(reader, "named") && S_ISFIFO(status_of("fifo").st_mode));
}
