// klee: --posix-runtime
// args: --sym-arg 0
// paths: 1
// complete: yes
// How the program's own sockets fill up, time out, connect without blocking and are reset.
#include "inputs/check.h"
#include <arpa/inet.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/time.h>

static char bytes[100000];
static int pair[2];

static int awaited(int socket, short events) {
  struct pollfd watched = {socket, events};
  assert(poll(&watched, 1, -1) == 1);
  return watched.revents;
}

static int error_of(int socket) {
  int error;
  OK(getsockopt(socket, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error}));
  return error;
}

static void use_unix_streams(void) {
  OK(socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
  assert(write(pair[0], bytes, sizeof bytes) == sizeof bytes);
  assert(recv(pair[1], bytes, sizeof bytes, MSG_WAITALL) == sizeof bytes);
  struct timeval briefly = {0, 1000};
  OK(setsockopt(pair[1], SOL_SOCKET, SO_RCVTIMEO, &briefly, sizeof briefly));
  FAILS(read(pair[1], bytes, 1), EAGAIN);
  assert(write(pair[0], "a", 1) == 1 && recv(pair[1], bytes, 2, MSG_WAITALL) == 1);
  OK(shutdown(pair[1], SHUT_RD));
  FAILS(send(pair[0], "a", 1, MSG_NOSIGNAL), EPIPE);

  // Closing with bytes unread resets the connection.
  assert(write(pair[1], "b", 1) == 1 && !close(pair[0]));
  FAILS(read(pair[1], bytes, 1), ECONNRESET);
  assert(READS(pair[1], ""));

  int idle = socket(AF_UNIX, SOCK_STREAM, 0);
  FAILS(listen(idle, 1), EINVAL);
  OK(shutdown(idle, SHUT_RDWR));
}

static void use_datagrams(void) {
  int size;
  OK(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair));
  assert(send(pair[0], "one", 3, 0) == 3 && send(pair[0], bytes, sizeof bytes, 0) == sizeof bytes);
  assert(ioctl(pair[1], FIONREAD, &size) == 0 && size == 3);
  OK(shutdown(pair[0], SHUT_RDWR));
  FAILS(send(pair[0], "a", 1, MSG_NOSIGNAL), EPIPE);
  assert(recv(pair[0], bytes, 1, 0) == 0);
}

static void use_tcp(void) {
  struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
  int listener = socket(AF_INET, SOCK_STREAM, 0);
  OK(bind(listener, &address, sizeof address));
  OK(getsockname(listener, &address, &(socklen_t){sizeof address}));

  int client = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
  FAILS(connect(client, &address, sizeof address), EINPROGRESS);
  assert(awaited(client, POLLOUT) & POLLERR);
  assert(error_of(client) == ECONNREFUSED && error_of(client) == 0);

  OK(listen(listener, 1));
  client = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
  FAILS(connect(client, &address, sizeof address), EINPROGRESS);
  assert(awaited(client, POLLOUT) == POLLOUT && error_of(client) == 0);
  OK(connect(client, &address, sizeof address));
  FAILS(connect(client, &address, sizeof address), EISCONN);

  // Only the answer to a write tells that the peer has gone.
  OK(close(accept(listener, NULL, NULL)));
  assert(awaited(client, POLLIN) == POLLIN && write(client, "a", 1) == 1);
  assert(awaited(client, 0) & POLLHUP);
  FAILS(send(client, "a", 1, MSG_NOSIGNAL), EPIPE);

  OK(shutdown(listener, SHUT_RD));
  FAILS(accept(listener, NULL, NULL), EINVAL);
}

int main(void) {
  use_unix_streams();
  use_datagrams();
  use_tcp();
}
