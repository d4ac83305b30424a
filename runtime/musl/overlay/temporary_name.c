/* The letters that make the name of a temporary file unique. musl would take them from the clock,
 * and so use up a symbolic reading that a native replay leaves to the program. */
#include "verdict.h"
#include <stdlib.h>

char *__randname(char *letters) {
  enum { LETTERS = 6, ALPHABET = 26 };
  static unsigned names_made;
  __klee_hold_fixed("the names of temporary files");
  unsigned rest = names_made++;
  for (int index = 0; index < LETTERS; index++, rest /= ALPHABET)
    letters[index] = 'a' + rest % ALPHABET;
  return letters;
}
