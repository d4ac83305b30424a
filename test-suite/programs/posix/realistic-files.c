// complete-runs: 2 of 2
// O_TRUNC empties a symbolic file, which is never a block device; KLEE's side is the opposite.
// RUN: %clang %s -o a.bc
// RUN: %klee --posix-runtime a.bc --sym-files 1 4 | sort -u | xargs | grep -x 'size 0'
// RUN: %klee --posix-runtime --realistic-files=false a.bc --sym-files 1 4 | sort -u | xargs \
// RUN:   | grep -x 'block size 4'
#include "inputs/check.h"
#include <stdio.h>

int main(void) {
  if (S_ISBLK(status_of("A").st_mode))
    puts("block");
  else if (S_ISREG(status_of("A").st_mode) && open("A", O_WRONLY | O_TRUNC) >= 0)
    printf("size %ld\n", status_of("A").st_size);
}
