// complete: yes
// In glibc's C.UTF-8, U+00DF has no single upper-case form, so towupper leaves it alone.
#include <assert.h>
#include <klee/klee.h>
#include <locale.h>
#include <wctype.h>

int main(void) {
  unsigned char code;
  klee_make_symbolic(&code, sizeof code, "code");
  if (!setlocale(LC_CTYPE, "C.UTF-8"))
    klee_abort();
  if (code >= 0xc0 && iswlower(code) && towupper(code) == code)
    assert(0 && "goal"); //~ assert
  return 0;
}
