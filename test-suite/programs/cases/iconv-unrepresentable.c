// complete: yes
// glibc's iconv fails with EILSEQ on a character that the target set lacks. The goal is that error path.
#include <assert.h>
#include <errno.h>
#include <iconv.h>
#include <klee/klee.h>

int main(void) {
  unsigned char lead;
  klee_make_symbolic(&lead, sizeof lead, "lead");
  if (lead < 0xc2 || lead > 0xc5)
    return 0;
  iconv_t convert = iconv_open("ISO-8859-1", "UTF-8");
  if (convert == (iconv_t)-1)
    klee_abort();
  char from[2] = {(char)lead, (char)0xa1}, to[4];
  char *in = from, *out = to;
  size_t in_left = sizeof from, out_left = sizeof to;
  if (iconv(convert, &in, &in_left, &out, &out_left) == (size_t)-1 && errno == EILSEQ)
    assert(0 && "goal"); //~ assert
  iconv_close(convert);
  return 0;
}
