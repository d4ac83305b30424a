// A system call is handed a byte that was never set.
// RUN: bash %S/inputs/twins.sh '%clang ' '%cc -fsanitize=memory' '%klee --check=uninit' %s uninit 'uninitialised value' 'use-of-uninitialized-value'
#include <fcntl.h>
#include <unistd.h>

int main(void) {
  char message[2];
  message[0] = 'a';
#ifdef CORRECT
  message[1] = 'b';
#endif
  return write(open("/dev/null", O_WRONLY), message, 2) != 2;
}
