// each-klee: | --libc=klee
// paths: 1
// partial: 1
// complete: yes
// Comparing, classifying and changing case are terms, so the only fork is the program's own.
#include <assert.h>
#include <ctype.h>
#include <klee/klee.h>
#include <string.h>

int main(void) {
  char word[8], other[8];
  klee_make_symbolic(word, sizeof word, "word");
  klee_make_symbolic(other, sizeof other, "other");
  word[7] = other[7] = '\0';
  int found = !strcmp(word, "Needle") & !strcasecmp(word, other) & (memcmp(word, other, 4) > 0) &
              !strncmp(other + 4, "lex", 2) & !!isupper(other[1]) & (toupper(other[0]) == 'N');
  assert(!found); //~ assert
}
