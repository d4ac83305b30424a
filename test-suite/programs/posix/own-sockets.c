// klee: --posix-runtime
// args: --sym-arg 0
// paths: 1
// complete: yes
// The program's own sockets reach one another, and nothing else answers.
#include "inputs/check.h"
#include <arpa/inet.h>
#include <sys/socket.h>
#include <sys/uio.h>

static int bound(int type, struct sockaddr_in *address) {
  int made = socket(AF_INET, type, 0);
  *address = (struct sockaddr_in){AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
  OK(bind(made, address, sizeof *address));
  OK(getsockname(made, address, &(socklen_t){sizeof *address}));
  return made;
}

int main(void) {
  int pair[2], type;
  char bytes[8];
  OK(socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
  assert(send(pair[0], "ab", 2, 0) == 2 && write(pair[0], "c", 1) == 1);
  assert(recv(pair[1], bytes, 2, MSG_PEEK) == 2 && READS(pair[1], "abc"));
  FAILS(recv(pair[0], bytes, 1, MSG_DONTWAIT), EAGAIN);
  OK(shutdown(pair[0], SHUT_WR));
  assert(READS(pair[1], ""));
  FAILS(send(pair[0], "x", 1, MSG_NOSIGNAL), EPIPE);

  OK(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair));
  assert(writev(pair[0], (struct iovec[]){{"on", 2}, {"e", 1}}, 2) == 3);
  assert(send(pair[0], "two", 3, 0) == 3 && READS(pair[1], "one"));
  struct msghdr message = {.msg_iov = &(struct iovec){bytes, 2}, .msg_iovlen = 1};
  assert(recvmsg(pair[1], &message, 0) == 2 && message.msg_flags & MSG_TRUNC && bytes[1] == 'w');

  struct sockaddr_in address, other, sender;
  int listener = bound(SOCK_STREAM, &address), client = socket(AF_INET, SOCK_STREAM, 0);
  FAILS(bind(client, &address, sizeof address), EADDRINUSE);
  FAILS(connect(socket(AF_INET, SOCK_STREAM, 0), &address, sizeof address), ECONNREFUSED);
  FAILS(read(client, bytes, 1), ENOTCONN);
  OK(listen(listener, 1));
  OK(connect(client, &address, sizeof address));
  int server = accept(listener, NULL, NULL);
  assert(write(server, "hello", 5) == 5 && READS(client, "hello") && !close(server));
  assert(READS(client, ""));
  OK(getsockopt(client, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type}));
  assert(type == SOCK_STREAM);

  int first = bound(SOCK_DGRAM, &address), second = bound(SOCK_DGRAM, &other);
  assert(sendto(first, "ping", 4, 0, &other, sizeof other) == 4);
  assert(recvfrom(second, bytes, 8, 0, &sender, &(socklen_t){sizeof sender}) == 4);
  assert(sender.sin_port == address.sin_port);
  FAILS(listen(open("/dev/null", O_RDONLY), 1), ENOTSOCK);
}
