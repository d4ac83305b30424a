// paths: 1
// partial: 0
// stderr-not: calling external
// cflags: -w -fno-builtin
// complete: yes
// Parsing gives glibc's values, ends and errno.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <wchar.h>

int main(void) {
  static const char *const texts[] = {
      "",    " \t12x", "-7",   "+",  "- 1", "0x",  "0xg", "-0X1f", "010", "08", "z",
      "\xff", "9223372036854775807", "9223372036854775808", "-9223372036854775808",
      "-9223372036854775809", "18446744073709551615", "18446744073709551616",
      "-18446744073709551616", "00000000000000000000000000001", "ffffffffffffffffff"};
  static const int bases[] = {0, 2, 8, 10, 16, 36, 1, 37};
  for (size_t index = 0; index < sizeof texts / sizeof *texts; index++) {
    const char *text = texts[index];
    for (size_t base = 0; base < sizeof bases / sizeof *bases; base++) {
      char *end = (char *)text;
      errno = 0;
      long value = strtol(text, &end, bases[base]);
      printf("%ld %d %td, ", value, errno, end - text);
      errno = 0;
      value = strtoul(text, &end, bases[base]);
      printf("%lu %d %td; ", value, errno, end - text);
    }
    printf("%d\n", atoi(text));
  }

  for (size_t index = 0; index < sizeof texts / sizeof *texts; index++) {
    long first = -9;
    int used = -9;
    char rest[8] = "";
    int count = sscanf(texts[index], "%li%n%7s", &first, &used, rest);
    printf("%d %ld %d %s\n", count, first, used, rest);
  }
  static const char *const reals[] = {"", "x", "-.", "1e", "1e+5z", "0x", "0x.8p1", "1e999",
                                      "1e-999", "1e-310", "infin", "INFINITY", "nan(1)", "nan("};
  for (size_t index = 0; index < sizeof reals / sizeof *reals; index++) {
    char *end;
    errno = 0;
    double value = strtod(reals[index], &end);
    printf("%a %d %td\n", value, errno, end - reals[index]);
  }

  int day, month;
  double amount;
  char name[8];
  int count = sscanf("3/12 ab,1.5e1", "%d/%2d %[a-z],%lf", &day, &month, name, &amount);
  printf("%d %d %d %s %g %ld\n", count, day, month, name, amount, wcstol(L" -0x1F", NULL, 0));
}

// RUN: ./native | diff - stdout
