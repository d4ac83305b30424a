// complete: no
// paths: 1
// stderr: corner-is-a-loss.c:12: unmodelled: locales other than C and C.UTF-8
// stderr: corner-is-a-loss.c:13: unmodelled: character sets other than
// stderr-not: corner-is-a-loss.c:14
// What the library cannot make the same as glibc is a loss at the program's line.
#include <iconv.h>
#include <locale.h>

int main(void) {
  static iconv_t volatile converters[2];
  setlocale(LC_ALL, "de_DE.UTF-8");
  converters[0] = iconv_open("GBK", "UTF-8");
  converters[1] = iconv_open("no-such-set", "UTF-8");
}
