// paths: 1
// partial: 0
// stderr-not: calling external
// cflags: -w -fno-builtin
// complete: yes
// Floats print as they do with glibc.
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const styles[] = {"", ".0", ".1", "#.0", "#", "+012.3", "-14.2", " .17", ".30"};

static void show(long double value) {
  for (size_t style = 0; style < sizeof styles / sizeof *styles; style++) {
    for (const char *conversion = "fegaEG"; *conversion; conversion++) {
      char format[16];
      sprintf(format, "%%%s%c ", styles[style], *conversion);
      printf(format, (double)value);
      sprintf(format, "%%%sL%c ", styles[style], *conversion);
      printf("%d ", printf(format, value));
    }
    putchar('\n');
  }
}

int main(void) {
  static const long double edges[] = {
      0,    -0.0,    0.5,      1.5,     2.5,      0.05,    9.995,        999999.4, 15.5,     1e-4,
      1e-5, 100000., 1000000., 1 / 3.L, -1.25e21, DBL_MAX, DBL_TRUE_MIN, LDBL_MAX, LDBL_TRUE_MIN,
      NAN,  -NAN,    INFINITY};
  for (size_t index = 0; index < sizeof edges / sizeof *edges; index++)
    show(edges[index]);
  for (int round = 0; round < 20; round++)
    show(ldexpl(rand(), rand() % 80 - 60));

  char text[8];
  printf("%d %s\n", snprintf(text, sizeof text, "%.3000f", 0.1), text);
  printf("%a %a %La\n", strtod("0.1", NULL), strtod("0x1.8p-1074", NULL), strtold("1e4000", NULL));
}

// RUN: ./native | diff - stdout
