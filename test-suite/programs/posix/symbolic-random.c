// klee: --posix-runtime
// args: --sym-random 5
// complete: yes
// stderr: inputs: 5 random bytes
// stderr: random bytes = "abcde"
// Every source of random bytes takes the next of the same symbolic ones, also in a replay.
// RUN: %status 2 %klee --confirm --fail-on=error %s --sym-random 5 --sym-clock 1 2>&1 | %check
// CHECK: confirmed bugs = 1 of 1
#include <assert.h>
#include <fcntl.h>
#include <klee/klee.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(void) {
  char bytes[5];
  int own = klee_int("own");
  getrandom(bytes, 1, 0);
  getentropy(bytes + 1, 1);
  read(open("/dev/urandom", O_RDONLY), bytes + 2, 1);
  syscall(SYS_getrandom, bytes + 3, 1, 0);
  FILE *device = fopen("/dev/random", "rb");
  fread(bytes + 4, 1, 1, device);
  fclose(device);
  assert(own != 3 || memcmp(bytes, "abcde", 5) != 0); //~ assert
}
