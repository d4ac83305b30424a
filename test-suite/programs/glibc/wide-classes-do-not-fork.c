// complete: yes
// paths: 1
// The class, case and width of a symbolic wide character are terms.
#define _GNU_SOURCE
#include <assert.h>
#include <klee/klee.h>
#include <locale.h>
#include <wchar.h>
#include <wctype.h>

int main(void) {
  unsigned short c;
  klee_make_symbolic(&c, sizeof c, "c");
  setlocale(LC_ALL, "C.UTF-8");
  assert(!(!!iswupper(c) & (wcwidth(c) == 2) & (towlower(c) == 0xff41))); //~ assert
}
