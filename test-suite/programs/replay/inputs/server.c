// A forking server with two listeners, whose child is slow and has a bug.
#include <netinet/in.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <unistd.h>

static int listen_on(int port) {
  int listener = socket(AF_INET, SOCK_STREAM, 0);
  struct sockaddr_in address = {AF_INET, htons(port)};
  if (bind(listener, (struct sockaddr *)&address, sizeof address) || listen(listener, 4))
    _exit(1);
  return listener;
}

static int await_either(int one, int other) {
#if defined SELECT
  fd_set set;
  FD_ZERO(&set);
  FD_SET(one, &set);
  FD_SET(other, &set);
  select(other + 1, &set, NULL, NULL, NULL);
  return FD_ISSET(one, &set) ? one : other;
#elif defined POLL
  struct pollfd both[] = {{one, POLLIN}, {other, POLLIN}};
  poll(both, 2, -1);
  return both[0].revents ? one : other;
#elif defined EPOLL
  int set = epoll_create1(0);
  struct epoll_event event;
  epoll_ctl(set, EPOLL_CTL_ADD, one, &(struct epoll_event){EPOLLIN, {.fd = one}});
  epoll_ctl(set, EPOLL_CTL_ADD, other, &(struct epoll_event){EPOLLIN, {.fd = other}});
  epoll_wait(set, &event, 1, -1);
  close(set);
  return event.data.fd;
#else
  return one;
#endif
}

static void serve(int connection) {
  char byte, table[4] = {0};
  usleep(200000);
  if (read(connection, &byte, 1) != 1)
    __builtin_trap();
  _exit(table[byte == 'x' ? byte - 'x' + 4 : 0]);
}

int main(void) {
  int one = listen_on(8080), other = listen_on(8081);
#ifdef DAEMON
  daemon(1, 1);
#endif
  for (;;) {
    int connection = accept(await_either(one, other), NULL, NULL);
    if (fork() == 0)
      serve(connection);
    close(connection);
  }
}
