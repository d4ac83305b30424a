// klee: --posix-runtime
// args: --sym-sockets 3 2
// paths: 3
// complete: yes
// Accepted connections, outgoing ones and datagrams each take the next symbolic message.
#include "inputs/check.h"
#include <arpa/inet.h>
#include <klee/klee.h>
#include <poll.h>

static int starts_with(int connection, char expected) {
  char bytes[8];
  if (poll(&(struct pollfd){connection, POLLIN, 0}, 1, -1) != 1 || recv(connection, bytes, 8, 0) != 2)
    klee_abort();
  return bytes[0] == expected;
}

int main(void) {
  struct sockaddr_in address = {AF_INET, htons(80), {htonl(INADDR_LOOPBACK)}};
  int listener = socket(AF_INET, SOCK_STREAM, 0);
  if (bind(listener, &address, sizeof address) || listen(listener, 1))
    klee_abort();
  int accepted = accept(listener, NULL, NULL);
  if (!starts_with(accepted, 'a'))
    return 0;
  if (!READS(accepted, "") || write(accepted, "reply", 5) != 5)
    klee_abort();

  address.sin_port = htons(7000);
  int client = socket(AF_INET, SOCK_STREAM, 0);
  if (connect(client, &address, sizeof address))
    klee_abort();
  if (!starts_with(client, 'b'))
    return 0;

  int datagrams = socket(AF_INET, SOCK_DGRAM, 0);
  if (sendto(datagrams, "?", 1, 0, &address, sizeof address) != 1)
    klee_abort();
  if (starts_with(datagrams, 'c'))
    assert(!"all three messages"); //~ assert
}
