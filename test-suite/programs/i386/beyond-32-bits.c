// cflags: -m32 -D_FILE_OFFSET_BITS=64
// complete: no
// paths: 2
// stderr: does not support file offsets beyond 2 GiB in 32-bit code
// stderr: allocation of more than 16 MiB refused
// stderr: system call number 140 of i386
// no-replay: Linux has what is left out here
// What the model cannot hold is named, and never cut to 32 bits.
#include <klee/klee.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(void) {
  if (klee_int("seeks"))
    lseek(0, 1LL << 32, SEEK_SET); //~ exec
  syscall(SYS__llseek, 0, 0, 0, NULL, SEEK_SET);
  free(malloc(klee_int("size")));
}
