// klee: --posix-runtime
// args: --sym-sockets 1 1
// paths: 1
// complete: yes
// RUN: klee-replay ./native out/*.ktest 2>&1 | grep 'gave up'
// Once the peers are used up, a listener with a timeout gives up, in replay too.
#include "inputs/check.h"
#include <netinet/in.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/time.h>

int main(void) {
  int listener = socket(AF_INET, SOCK_STREAM, 0);
  struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
  OK(bind(listener, &address, sizeof address));
  OK(listen(listener, 1));
  assert(accept(listener, NULL, NULL) >= 0);
  struct timeval briefly = {0, 1000};
  OK(setsockopt(listener, SOL_SOCKET, SO_RCVTIMEO, &briefly, sizeof briefly));
  FAILS(accept(listener, NULL, NULL), EAGAIN);
  puts("gave up");
}
