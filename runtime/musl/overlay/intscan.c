/* Reading an integer from a stream, for scanf and wcstol; see libc/number.h. */
#include "intscan.h"
#include "libc/engine.h"
#include "libc/number.h"
#include "shgetc.h"

/* `limit` is the largest value of an unsigned type, or the magnitude of a signed one's smallest.
 * If `can_back_up`, more than one byte can be unread. */
unsigned long long __intscan(FILE *stream, unsigned base, int can_back_up,
                             unsigned long long limit) {
  if (base == 1 || base > 36) {
    errno = EINVAL;
    return 0;
  }
  struct number number = {0};
  int next;
  do
    next = shgetc(stream);
  while (IS_SPACE(next));
  if ((next == '-') | (next == '+')) {
    number.is_negative = next == '-';
    next = shgetc(stream);
  }

  bool has_digits = false;
  if ((base == 0 || base == 16) && next == '0') {
    has_digits = true;
    next = shgetc(stream);
    if ((next | 0x20) == 'x') {
      base = 16;
      next = shgetc(stream);
      if (can_back_up && !is_digit_in(next, base))
        shunget(stream);
    } else if (base == 0) {
      base = 8;
    }
  } else if (base == 0) {
    base = 10;
  }

  for (; is_digit_in(next, base); next = shgetc(stream)) {
    append_digit(&number, next, base);
    has_digits = true;
  }
  shunget(stream);
  if (!has_digits)
    shlim(stream, 0);
  return clamp(&number, !(limit & 1), limit | (limit - 1));
}
