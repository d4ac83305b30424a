// paths: 1
// partial: 0
// stderr-not: calling external
// cflags: -w -fno-builtin
// complete: yes
// Random numbers, sorting, obstacks, libm, strftime and the order of exit handlers are glibc's.
#define _GNU_SOURCE
#include <complex.h>
#include <errno.h>
#include <math.h>
#include <obstack.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define obstack_chunk_alloc malloc
#define obstack_chunk_free free

static void random_numbers(void) {
  printf("%d ", rand());
  srand(0xfffffff0);
  unsigned seed = 7;
  printf("%ld %d\n", random(), rand_r(&seed));
  static int states[5][64];
  for (int kind = 0; kind < 5; kind++) {
    initstate(3, (char *)states[kind], kind ? 16 << kind : 8);
    printf("%ld ", random());
  }
  setstate((char *)states[2]);
  printf("%ld\n", random());
}

static int by_tens(const void *left, const void *right) {
  printf("%d?%d ", *(const int *)left, *(const int *)right);
  return *(const int *)left / 10 - *(const int *)right / 10;
}

static void sorting(void) {
  int values[13];
  for (int index = 0; index < 13; index++)
    values[index] = rand() % 40;
  qsort(values, 13, sizeof *values, by_tens);
  for (int index = 0; index < 13; index++)
    printf("%d ", values[index]);
  putchar('\n');
}

static void obstacks(void) {
  struct obstack stack;
  obstack_begin(&stack, 64);
  char *first = obstack_copy0(&stack, "first", 5);
  for (int index = 0; index < 300; index++)
    obstack_1grow(&stack, 'a' + index % 26);
  printf("%s %.300s\n", first, (char *)obstack_finish(&stack));
  obstack_free(&stack, first);
  obstack_free(&stack, NULL);
}

#define SHOW(call)                                                                                 \
  do {                                                                                             \
    errno = 0;                                                                                     \
    double result = call;                                                                          \
    printf(#call " %.14g %d\n", fabs(result), errno);                                              \
  } while (0)

static void mathematics(void) {
  SHOW(sqrt(2)); SHOW(sqrt(-1)); SHOW(log(0)); SHOW(log(-1)); SHOW(exp(1000)); SHOW(expf(-200));
  SHOW(pow(1.5, 2.5)); SHOW(fmod(7, 0)); SHOW(fmod(7.5, 2)); SHOW(sin(1e10)); SHOW(atan2(1, 3));
  SHOW(round(2.5)); SHOW(rint(2.5)); SHOW(floorl(-1.5)); SHOW(fma(2, 3, 4)); SHOW(powl(11, 2));
  SHOW(pow(10, 310)); SHOW(pow(0, -1)); SHOW(pow(0, 2)); SHOW(exp(-750));
  SHOW(tgamma(4.5)); SHOW(lround(-2.5)); SHOW(hypot(3, 4));
  volatile double complex left = 1 + 2 * I, right = 3 - 4 * I;
  SHOW(cimag(left / right)); SHOW(creal(left * right)); SHOW(creal(left / (right - right)));
}

static void times(void) {
  struct tm *time = gmtime(&(time_t){1709615109});
  char text[200];
  size_t length = strftime(text, sizeof text, "%F %T %k|%l|%P|%^a|%#p|%-d|%_m|%5d|%8b|%e|%Q|%c|%j %", time);
  printf("%zu %s %zu\n", length, text, strftime(text, 10, "%F", time));
}

static void late(void) { puts("registered while exiting"); }
static void second(void) { puts("second"), atexit(late); }
static void first(int status, void *text) { printf("%s %d\n", (char *)text, status); }
__attribute__((destructor)) static void destructor(void) { puts("destructor"); }

static void variables(void) {
  printf("%d ", putenv("=nameless"));
  printf("%d ", putenv(""));
  printf("%d ", putenv("SOME=thing"));
  printf("%s ", getenv("SOME"));
  printf("%d ", putenv("SOME"));
  printf("%d\n", !getenv("SOME"));
}

int main(void) {
  variables();
  random_numbers();
  sorting();
  obstacks();
  mathematics();
  times();
  on_exit(first, "first");
  atexit(second);
  FILE *unflushed = fdopen(fileno(stdout), "w");
  setvbuf(stdout, NULL, _IONBF, 0);
  fputs("flushed at exit\n", unflushed);
  exit(0);
}

// RUN: ./native | diff - stdout
