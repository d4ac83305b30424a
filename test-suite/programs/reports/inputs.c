// Inputs are shown as the types that they were made in.
// each-cflags: -O0 | -O2
// complete-runs: 1 of 1
// RUN: %clang %s -o a.bc && %klee a.bc 2>&1 | %check
#include <klee/klee.h>
#include <stdlib.h>

enum colour { RED, GREEN = 5 };
typedef struct {
  unsigned count;
  char name[4];
  enum colour colour;
  int bits : 3;
  _Bool is_set;
  short grid[2][2];
} record;

unsigned long global;

int main(void) {
  record r;
  char text[4], letter;
  double real;
  klee_make_symbolic(&r, sizeof r, "r");
  klee_make_symbolic(text, sizeof text, "text");
  klee_make_symbolic(&letter, sizeof letter, "letter");
  klee_make_symbolic(&real, sizeof real, "real");
  klee_make_symbolic(&global, sizeof global, "global");
  int number = klee_int("number");
  klee_assume((r.count == 4000000000u) & (r.name[0] == 'h') & (r.name[1] == 'i') & !r.name[2] & !r.name[3]);
  klee_assume((r.colour == GREEN) & (r.bits == -2) & (*(char *)&r.is_set == 1));
  klee_assume((r.grid[0][0] == 1) & (r.grid[0][1] == 2) & (r.grid[1][0] == 3) & (r.grid[1][1] == -4));
  klee_assume((text[0] == 27) & (text[1] == '[') & (text[2] == '"') & (text[3] == '\n'));
  klee_assume((letter == 'x') & (real == 1.5) & (global == -1ul) & (number == -7));
  abort();
}
// CHECK:      {{^ *}}= input: test000001.ktest
// CHECK-NEXT: r = {.count = 4000000000, .name = "hi\0\0", .colour = GREEN, .bits = -2, .is_set = true, .grid = {{[{][{]}}1, 2}, {3, -4}}}
// CHECK-NEXT: text = "\x1b[\"\n"
// CHECK-NEXT: letter = 120 'x'
// CHECK-NEXT: real = 1.5
// CHECK-NEXT: global = 18446744073709551615
// CHECK-NEXT: number = -7
