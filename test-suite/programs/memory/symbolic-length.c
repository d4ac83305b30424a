// paths: 1
// complete: yes
// Copying, moving and filling a symbolic number of bytes does not fork.
#include <klee/klee.h>
#include <string.h>

int main(void) {
  char source[16] = "abcdefghijklmno", copy[16] = {0}, filled[16] = {0};
  int length = klee_range(0, 15, "length"), probe = klee_range(0, 15, "probe");
  int is_inside = probe < length;
  memcpy(copy, source, length);
  memset(filled, '*', length);
  if (copy[probe] != is_inside * ('a' + probe) || filled[probe] != is_inside * '*')
    klee_abort();
  memmove(source + 1, source, length);
  if (source[probe + 1] != ('a' + probe + !is_inside) * (probe + !is_inside < 15))
    klee_abort();
  return 0;
}
