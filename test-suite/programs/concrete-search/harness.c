// klee: --max-len=8 --max-time=50s --exit-on-error-type=Ptr --log=klee::search=debug --disable-solver-stage=parity
// stderr: find ending=Fault
// status: 2
// timeout: 120
// Compiled code reaches a bug only if it gets each of these right, on every run from its snapshot.
#include "inputs/checksum.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct Pair {
  long first, second, third;
};

static jmp_buf landing;
static int calls;
static char *from_start;

int LLVMFuzzerInitialize(int *argc, char ***argv) {
  from_start = strdup("kept");
  return 0;
}

static void leave(int depth) {
  if (depth == 0) longjmp(landing, 7);
  leave(depth - 1);
}

static long double sum(int count, ...) {
  va_list list;
  va_start(list, count);
  long double total = va_arg(list, int);
  total += va_arg(list, long double);
  total += va_arg(list, struct Pair).third;
  total += va_arg(list, double);
  va_end(list);
  return total;
}

static int is_faithful(void) {
  char text[32];
  long double (*volatile adder)(int, ...) = sum;
  int *numbers = calloc(2, sizeof *numbers);
  numbers = realloc(numbers, 400);
  int was_zero = numbers[1] == 0;
  free(numbers);
  snprintf(text, sizeof text, "%s %d %.1f", from_start, ++calls, 2.5);
  from_start[0] = 'x';
  free(from_start);
  if (setjmp(landing) != 7) leave(3);
  return was_zero && strcmp(text, "kept 1 2.5") == 0 &&
         adder(4, 1, 0.5L, (struct Pair){0, 0, 10}, 100.0) == 111.5L &&
         ((unsigned __int128)calls << 100) / 3 >> 96 == 5;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size != 8 || !is_faithful() || !has_checksum(data)) return 0;
  return data[size]; //~ ptr
}
