// timeout: 300
// Every searcher finds the same paths and errors with 1, 2 and 16 workers, in a program that reads
// symbolic arguments and input, writes a file and calls native code.
// RUN: %clang %s -o a.bc
// RUN: %cc -shared -fPIC -DLIBRARY %s -o native.so
// RUN: LD_PRELOAD=$PWD/native.so bash %S/inputs/each-searcher-and-workers a.bc --sym-arg 1 --sym-stdin 3 --sym-file-errors | %check

// Three kinds of each of three bytes, times two kinds of argument. Two of those 54 paths fail an
// assertion in one place, and one path forks once more to divide by zero. On two more, reading fails.
// The native function can reach the program's memory, which is a loss.
// CHECK: completed paths = 54
// CHECK-NEXT: partially completed paths = 3
// CHECK-NEXT: exploration incomplete
// CHECK-NEXT: 54 different outputs
// CHECK-NEXT: assert.err
// CHECK-NEXT: div.err
// CHECK-NEXT: 36 runs agree
#include <assert.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#ifdef LIBRARY
void append_natively(char *text, int letter) { text[strlen(text)] = letter; }
#else
void append_natively(char *text, int letter);

int main(int count, char **arguments) {
  char kinds[8] = "", saved[8] = "";
  int file = open("kinds", O_RDWR | O_CREAT | O_EXCL, 0600);
  assert(file >= 0);
  unsigned char byte;
  for (int place = 0; read(0, &byte, 1) == 1; place++) {
    if (byte < 10)
      append_natively(kinds, 'a');
    else if (byte < 100)
      append_natively(kinds, 'b');
    else
      append_natively(kinds, 'c');
    write(file, kinds + place, 1);
  }
  if (arguments[1][0] == '-')
    append_natively(kinds, '-');
  pread(file, saved, 3, 0);
  assert(strcmp(saved, "abc") != 0);
  if (strcmp(kinds, "cca-") == 0)
    byte = 100 / byte;
  printf("%s %s\n", kinds, saved);
  return 0;
}
#endif
