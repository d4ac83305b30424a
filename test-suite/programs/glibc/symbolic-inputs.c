// complete: yes
// klee: --write-program-output --check=uninit
// timeout: 200
// On every path that symbolic input takes through these functions, glibc prints the same.
// RUN: for test in out/*.ktest; do KTEST_FILE=$test ./native | cmp - ${test%%.ktest}.stdout; done
// RUN: test $(ls out/*.ktest | wc -l) -lt 200
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <errno.h>
#include <fnmatch.h>
#include <iconv.h>
#include <klee/klee.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <wchar.h>
#include <wctype.h>

static void scan(const char *text, const char *format) {
  int value = 0, count = 0, assigned = sscanf(text, format, &value, &count);
  printf("%d %x %d\n", assigned, value, count);
}

static void classify(const char *text) {
  wchar_t c = 0;
  setlocale(LC_ALL, "C.UTF-8");
  int length = mbrtowc(&c, text, 2, NULL);
  // Each combination of these gets a path, and so a test.
  if (iswupper(c))
    puts("upper");
  if (wcwidth(c) == 0)
    puts("no width");
  if (towupper(c) != (wint_t)c)
    puts("has a capital");
  printf("%d %x %x %x %d\n", length, c, towupper(c), towlower(c), iswalpha(c));
}

static void convert(char *text) {
  iconv_t converter = iconv_open("UTF-16", "CP1252");
  char bytes[8] = {0}, *out = bytes;
  size_t size = 2, room = sizeof bytes;
  int result = iconv(converter, &text, &size, &out, &room);
  printf("%d %zu %x %x\n", result, room, bytes[2], bytes[3]);
  iconv_close(converter);
}

static void print_date(time_t time) {
  char text[32];
  strftime(text, sizeof text, "%F %e %j", gmtime(&time));
  puts(text);
}

int main(void) {
  char text[3];
  klee_make_symbolic(text, sizeof text, "text");
  text[2] = '\0';
  struct tm date = {0};
  struct in_addr address = {0};
  int result, exponent;
  switch (klee_range(0, 11, "function")) {
  case 0:
    scan(text, "%i%n");
    break;
  case 1:
    scan(text, "%1[^a-f] x%n");
    break;
  case 2:
    scan(text, "%f%n");
    break;
  case 3:
    classify(text);
    break;
  case 4:
    convert(text);
    break;
  case 5:
    result = !strptime(text, "%d", &date);
    printf("%d %d %d\n", result, date.tm_mday, date.tm_wday);
    break;
  case 6:
    print_date(951782400 + (*text & 3) * 86400L);
    break;
  case 7:
    printf("%d\n", fnmatch("*[a-c]", text, FNM_PERIOD | FNM_CASEFOLD));
    break;
  case 8:
    result = inet_aton(text, &address);
    printf("%d %x\n", result, address.s_addr);
    break;
  case 9:
    printf("%ld\n", wcstol((wchar_t[]){text[0], text[1], 0}, NULL, 0));
    break;
  default:
    result = frexp(ldexp(*text, 3), &exponent) > 0.75;
    printf("%d %d\n", result, exponent);
  }
}
