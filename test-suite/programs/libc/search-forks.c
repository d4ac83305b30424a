// each-klee: | --libc=klee
// paths: 8
// complete: yes
// A string has one path for each length, and a test for membership one for each answer.
#include <klee/klee.h>
#include <string.h>

int main(void) {
  char word[4], sign;
  klee_make_symbolic(word, sizeof word, "word");
  klee_make_symbolic(&sign, sizeof sign, "sign");
  word[3] = '\0';
  klee_assume(sign != '\0');
  const char *found = strchr("+-*/%", sign);
  if (word[strlen(word)] || (found && *found != sign))
    klee_abort();
}
