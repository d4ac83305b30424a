// complete-runs: 0 of 1
// Arguments, standard input and files are shown as the program sees them.
// RUN: %clang %s -o a.bc
// RUN: %klee --posix-runtime --exit-on-error-type=Abort a.bc -v --sym-arg 2 --sym-stdin 3 --sym-files 1 2 2>&1 | %check
#include <fcntl.h>
#include <klee/klee.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv) {
  char in[3], file[2], *heap = malloc(4);
  klee_make_symbolic(heap, 4, "heap");
  klee_assume(*(int *)heap == 0x64636261);
  if (read(0, in, 3) != 3 || read(open("A", O_RDONLY), file, 2) != 2)
    return 0;
  if ((argv[2][0] == 'o') & (argv[2][1] == 'k') & (in[0] == 'a') & (in[1] == 0) & (in[2] == '\n') & (file[0] == 'P') & (file[1] == 'K'))
    abort();
}
// CHECK:      = stack:
// CHECK:      main at {{.*}}posix-inputs.c:17:5
// CHECK-NEXT: = input:
// CHECK-NEXT: argv[1] = "-v"
// CHECK-NEXT: argv[2] = "ok"
// CHECK-NEXT: stdin = "a\0\n"
// CHECK-NEXT: file A = "PK"
// CHECK-NEXT: heap = "abcd"
