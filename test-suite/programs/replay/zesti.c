// klee-zesti's seed takes the path of the concrete run, from where its neighbours are explored.
// RUN: %clang %s -o a.bc && printf file > data
// RUN: printf 'in\nignored' | klee-zesti --posix-runtime --only-replay-seeds a.bc -v data 2>&1 | %check
// CHECK: Using {{.*}}klee
// CHECK: the concrete path
// CHECK: done: completed paths = 1
// RUN: printf 'in\n' | klee-zesti --posix-runtime a.bc -v data 2>&1 | grep 'a neighbour'
// RUN: %status 1 klee-zesti absent.bc < /dev/null && klee-zesti | grep Usage
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv) {
  char file[8] = "", input[8] = "";
  if (argc != 3 || read(open(argv[2], O_RDONLY), file, 7) != 4 || read(0, input, 7) != 3)
    return 1;
  if (!strcmp(file, "file") && !strcmp(input, "in\n") && !strcmp(argv[1], "-v"))
    puts("the concrete path");
  else if (file[0] == '!')
    puts("a neighbour");
}
