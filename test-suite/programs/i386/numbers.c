// paths: 1
// complete: yes
// cflags: -m32 -w -fno-builtin
// Numbers are printed and read at the widths of i386, as with glibc.
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <wchar.h>

#define SHOW(format, call) (errno = 0, printf(format, call), printf(":%d ", errno))

int main(void) {
  long long count = -1;
  printf("%ld %llx %zu %td %jd %p %Lg %g %lc%lln|", LONG_MIN, 1ULL << 32, (size_t)-1, -2,
         INTMAX_MIN, (void *)-16, 0.1L, 0.2, L'x', &count);
  printf("%2$lld %1$ld %3$.2f\n", 7L, count, sqrt(2) + ldexp(1.36, 1));

  static const char *const texts[] = {"2147483647",  "2147483648",           "-2147483649",
                                      "4294967296",  "-9223372036854775809", "-1",
                                      "0x123456789", "18446744073709551616"};
  for (int index = 0; index < 8; index++) {
    const char *text = texts[index];
    SHOW("%ld", strtol(text, NULL, 0));
    SHOW("%lu", strtoul(text, NULL, 0));
    SHOW("%lld", strtoll(text, NULL, 0));
    SHOW("%ju", strtoumax(text, NULL, 0));
    SHOW("%lld", atoll(text));
    SHOW("%d", atoi(text));
    SHOW("%.17g", strtod(text, NULL));
    int small;
    unsigned long word;
    long long wide;
    sscanf(text, "%i", &small), sscanf(text, "%lu", &word), sscanf(text, "%lli", &wide);
    printf("%d %lu %lld\n", small, word, wide);
  }
  SHOW("%ld", wcstol(L"-4294967296", NULL, 10));
  SHOW("%lld\n", wcstoll(L"-4294967296", NULL, 10));
  puts("");
}

// RUN: ./native | diff - stdout
