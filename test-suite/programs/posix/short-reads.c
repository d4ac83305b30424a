// klee: --posix-runtime
// args: --sym-stdin 4 --sym-sockets-up-to 1 4 --sym-short-reads 1
// complete: no
// A program that takes one read for a whole message fails when that arrives in pieces.
#include <assert.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

int main(void) {
  char bytes[4];
  if (read(0, bytes, 4) == 1)
    assert(read(0, bytes, 4) != 3); //~ assert
  int peer = socket(AF_INET, SOCK_STREAM, 0);
  struct sockaddr_in address = {AF_INET, htons(7000), {htonl(INADDR_LOOPBACK)}};
  if (connect(peer, (struct sockaddr *)&address, sizeof address) == 0 && read(peer, bytes, 4) == 2)
    assert(read(peer, bytes, 4) != 1); //~ assert
  return 0;
}
