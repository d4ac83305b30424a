// klee: --posix-runtime
// args: --sym-files 1 4 --sym-stdin 3 --sym-stdout
// paths: 2
// complete: no
// stderr: symbolic-file-use.c:15: unmodelled: a symbolic file that fails when used
// Using a symbolic file forks only on whether it may be written, even at symbolic positions.
#include "inputs/check.h"
#include <klee/klee.h>
#include <stdio.h>

int main(void) {
  char whole[8], part[8] = "";
  struct stat status;
  int file = open("./A", O_RDONLY);
  assert(read(file, whole, 8) == 4 && stat("A", &status) == 0 && status.st_size == 4);
  int offset = klee_range(0, 4, "offset"), count = klee_range(1, 8, "count");
  ssize_t got = pread(file, part, count, offset);
  assert((got <= count) & (got <= 4 - offset) & ((got == count) | (got == 4 - offset)));
  assert(part[0] == whole[offset]);
  assert(fread(part, 1, 8, stdin) == 3 && write(1, part, count) == count);
  printf("%d\n", part[0]);

  FILE *stream = fopen("A", "a");
  if (!stream)
    return assert(errno == EACCES), 0;
  assert(fputs("!", stream) >= 0 && !fclose(stream) && READS(file, "!"));
  assert(pwrite(open("A", O_WRONLY), "0123456", count, offset + 4) == count);
  got = lseek(file, 0, SEEK_END);
  assert(got == offset + 4 + count && pread(file, part, 1, got - 1) == 1);
  assert(part[0] == '0' + count - 1);
}
