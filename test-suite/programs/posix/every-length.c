// klee: --posix-runtime
// args: --sym-files-up-to 1 2 --sym-stdin-up-to 3
// complete: yes
// stderr: standard input of up to 3 bytes
// stderr: symbolic files that fail when used
// The inputs of the -up-to options have every length.
#include <assert.h>
#include <stdio.h>
#include <sys/stat.h>

int main(void) {
  int count = 0;
  while (getchar() != EOF)
    count++;
  struct stat status;
  if (stat("A", &status) == 0 && S_ISREG(status.st_mode))
    assert(count != 2 || status.st_size != 1); //~ assert
  return 0;
}
