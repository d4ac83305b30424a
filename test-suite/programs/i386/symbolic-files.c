// cflags: -m32
// klee: --posix-runtime
// args: --sym-arg 1 --sym-files 1 2 --sym-stdin 1 --sym-sockets 1 1 --sym-file-errors
// each-cflags: | -D_FILE_OFFSET_BITS=64
// complete: yes
// A test holds the same objects as on x86-64, and klee-replay gives them to a 32-bit program.
#include <arpa/inet.h>
#include <assert.h>
#include <stdio.h>
#include <sys/stat.h>

static char from_peer(void) {
  int peer = socket(AF_INET, SOCK_STREAM, 0);
  struct sockaddr_in address = {AF_INET, htons(4000), {htonl(INADDR_LOOPBACK)}};
  char byte = 0;
  if (connect(peer, (struct sockaddr *)&address, sizeof address) == 0)
    recv(peer, &byte, 1, 0);
  return byte;
}

int main(int count, char **words) {
  struct stat status;
  FILE *file = fopen("A", "r");
  if (words[1][0] == 'a' && file && getc(file) == 'f' && getchar() == 'i' && from_peer() == 'p' &&
      stat("A", &status) == 0)
    assert(status.st_size != 2 || status.st_mtime != 1234567); //~ assert
}
