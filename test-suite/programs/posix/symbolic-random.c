// klee: --posix-runtime
// args: --sym-random 6
// complete: yes
// stderr: inputs: 6 random bytes
// stderr: random bytes = "abcdef"
// Every source of random bytes takes the next of the same symbolic ones, also in a replay.
// RUN: %status 2 %klee --confirm --fail-on=error %s --sym-random 6 --sym-clock 1 2>&1 | %check
// CHECK: confirmed bugs = 1 of 1
#include <assert.h>
#include <fcntl.h>
#include <klee/klee.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(void) {
  char bytes[6];
  int own = klee_int("own");
  getrandom(bytes, 1, 0);
  getentropy(bytes + 1, 1);
  read(open("/dev/urandom", O_RDONLY), bytes + 2, 1);
  syscall(SYS_getrandom, bytes + 3, 1, 0);
  arc4random_buf(bytes + 4, 1);
  FILE *device = fopen("/dev/random", "rb");
  fread(bytes + 5, 1, 1, device);
  fclose(device);
  assert(own != 3 || memcmp(bytes, "abcdef", 6) != 0); //~ assert
}
