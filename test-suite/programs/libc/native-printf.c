// paths: 1
// partial: 0
// stderr-not: calling external
// cflags: -w -fno-builtin
// complete: yes
// Integers, strings and odd directives print as they do with glibc, to a stream and to memory.
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <wchar.h>

#define SHOW(...)                                                                                  \
  do {                                                                                             \
    char text[24];                                                                                 \
    int printed = printf(__VA_ARGS__), stored = snprintf(text, sizeof text, __VA_ARGS__);          \
    printf("|%d|%d|%s\n", printed, stored, stored < 0 ? "" : text);                                \
  } while (0)

int main(void) {
  static const char *const flags[] = {"", "-", "+", " ", "#", "0", "#0", "-0+", "'"};
  static const char *const sizes[] = {"", "7", ".0", ".4", "7.3"};
  static const char *const conversions[] = {"d", "u", "x", "X", "o", "hhd", "hu", "ld", "llx", "zo", "b"};
  static const long values[] = {0, 1, -1, 300, INT_MIN, LONG_MIN};
  for (int flag = 0; flag < 9; flag++)
    for (int size = 0; size < 5; size++)
      for (int conversion = 0; conversion < 11; conversion++) {
        char format[16];
        sprintf(format, "%%%s%s%s", flags[flag], sizes[size], conversions[conversion]);
        SHOW(format, values[(flag + size + conversion) % 6]);
      }
  SHOW("%p %10p %-8p| %p %+p", NULL, NULL, NULL, (void *)0xbeef, (void *)16);
  SHOW("%s %.3s %.6s %8s", NULL, NULL, NULL, NULL);
  SHOW("%5s|%-5s|%.2s|%05s|%3c|%-3c|", "ab", "ab", "abc", "a", 'x', 'y');
  SHOW("%*d|%*d|%.*d|%.*s", 4, 1, -4, 2, -1, 0, 2, "abc");
  SHOW("%2$s %1$d %3$*1$.1f %2$s", 6, "two", 2.25);
  SHOW("%11$d %1$d%2$d%3$d%4$d%5$d%6$d%7$d%8$d%9$d%10$d", 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11);
  SHOW("%y %-#5.3ly %5%");
  SHOW("%qd %Ld", 1LL << 40, -1LL);
  SHOW("%lc %5ls|%.2ls", L'a', L"bc", L"def");
  SHOW("%lc", 0xe9);
  SHOW("cut short %");
  SHOW("%99999999999d", 1);
  SHOW("%300d", 1);
  errno = ENOENT;
  SHOW("%m");
  int before;
  signed char after[2] = {0, 9};
  printf("abc%n%4d%hhn\n", &before, 1, after);
  printf("%d %d %d %d\n", before, after[0], after[1], snprintf(NULL, 0, "%d", 12345));
  int line = puts("ab"), part = fputs("ab", stdout);
  printf(" %d %d %d\n", line, part, putchar(0x1e9 & 0x17f));
}

// RUN: ./native | diff - stdout
