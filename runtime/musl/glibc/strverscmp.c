/* Comparing names with numbers in them. Digits with a leading zero count as a fraction. */
#include "libc/characters.h"
#include <string.h>

int strverscmp(const char *left, const char *right) {
  /* Where the digits start that the two share just before they differ. */
  size_t place = 0, start = 0;
  for (; left[place] == right[place]; place++) {
    if (!left[place])
      return 0;
    if (!IS_DIGIT(left[place]))
      start = place + 1;
  }
  int first = left[place] & 0xff, second = right[place] & 0xff;
  if (start < place && left[start] == '0') {
    /* After nothing but zeros, the longer number comes first. */
    if (strspn(left + start, "0") >= place - start && IS_DIGIT(first) != IS_DIGIT(second))
      return IS_DIGIT(first) ? -1 : 1;
    return first - second;
  }
  if (start == place && !(IS_BETWEEN(first, '1', '9') & IS_BETWEEN(second, '1', '9')))
    return first - second;
  while (IS_DIGIT(left[place]) & IS_DIGIT(right[place]))
    place++;
  return IS_DIGIT(left[place]) ? 1 : IS_DIGIT(right[place]) ? -1 : first - second;
}
