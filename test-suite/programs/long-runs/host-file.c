// A path that has read a file is reported once that changes, and goes on once it is back.
// RUN: %clang %s -o a.bc
// RUN: echo first > data
// RUN: echo typed | klee --output-dir=run --max-tests=1 --dump-states-on-halt=false a.bc
//
// RUN: echo other > data
// RUN: echo typed | klee --resume run 2>&1 | %check
// CHECK: WARNING ONCE: saved path no longer replays: {{.*}}data has changed
// CHECK: completed paths = 1
// CHECK: exploration incomplete
// CHECK-NEXT: host-file.c:[[#@LINE+14]]: saved path no longer replays
//
// RUN: echo first > data
// RUN: echo retyped | klee --resume run 2>&1 | grep 'no longer replays: standard input has changed'
// RUN: echo typed | klee --resume run 2> log
// RUN: grep 'completed paths = 8' log && grep 'exploration complete' log
#include <fcntl.h>
#include <klee/klee.h>
#include <string.h>
#include <unistd.h>

int main(void) {
  char data[6] = "", input[6] = "";
  int file = open("data", O_RDONLY);
  read(file, data, 5);
  read(0, input, 5);
  int count = 0;
  for (int i = 0; i < 3; i++)
    if (klee_int("flag")) count++;
  if (strcmp(data, "first") || strcmp(input, "typed")) klee_abort();
  return count;
}
