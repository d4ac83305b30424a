// klee: --posix-runtime
// args: --sym-files 1 2 --sym-file-errors
// complete: yes
// Two readers of a regular file each get all of it. Two readers of a pipe share its bytes.
#include <assert.h>
#include <fcntl.h>
#include <klee/klee.h>
#include <sys/stat.h>
#include <unistd.h>

int main(void) {
  struct stat status;
  char bytes[2];
  if (stat("A", &status) != 0 || !(S_ISREG(status.st_mode) || S_ISFIFO(status.st_mode))) return 0;
  int first = open("A", O_RDONLY), second = open("A", O_RDONLY);
  if (first < 0 || second < 0) return 0;
  if (read(first, bytes, 1) != 1) klee_abort();
  long rest = read(second, bytes, 2);
  if (rest != (S_ISREG(status.st_mode) ? 2 : 1)) klee_abort();
  assert(rest == 2); //~ assert
  return 0;
}
