// complete: yes
// Short decimals stay symbolic, and get the value that the compiler gives the same text.
#include <assert.h>
#include <errno.h>
#include <klee/klee.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct {
  const char *text;
  int length, error;
  float single;
  double plain;
  long double extended;
} cases[] = {
#define EXACT(number, rest) {#number rest, sizeof #number - 1, 0, number##f, number, number##L}
    EXACT(1.3, ""),     EXACT(-.7, "e"),  EXACT(+12., "e+x"), EXACT(33e9, ".5"),
    EXACT(7.1E-9, "e"), EXACT(-0e99, ""), EXACT(0x1p4, ""),
    {" 1e99999", 8, ERANGE, INFINITY, INFINITY, INFINITY},
    {"-1e-99999", 9, ERANGE, -0.0f, -0.0, -0.0L},
    {"-.e1", 0, 0, 0, 0, 0},
};

#define CHECK(reader, expected)                                                                    \
  do {                                                                                             \
    char *end;                                                                                     \
    errno = 0;                                                                                     \
    __auto_type value = reader(text, &end);                                                        \
    if (value != expected || !signbit(value) != !signbit(expected) ||                              \
        end != text + cases[row].length || errno != cases[row].error)                              \
      klee_abort();                                                                                \
  } while (0)

int main(void) {
  char zero = klee_range(0, 1 + 1, "zero");
  klee_assume(zero == 0);
  for (size_t row = 0; row < sizeof cases / sizeof *cases; row++) {
    char text[16] = "";
    for (size_t index = 0; cases[row].text[index]; index++)
      text[index] = cases[row].text[index] + zero;
    CHECK(strtof, cases[row].single);
    CHECK(strtod, cases[row].plain);
    CHECK(strtold, cases[row].extended);
  }
  char text[] = {klee_range('0', '9' + 1, "whole"), '.', klee_range('0', '9' + 1, "tenths"), 0};
  assert(strtof(text, NULL) != 4.7f); //~ assert
}
