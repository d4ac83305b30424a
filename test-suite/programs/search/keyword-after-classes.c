// complete-runs: 0 of 1
// A keyword is found although it is compared only after each letter has been put into one of many classes.
// RUN: %clang %s -o a.bc
// RUN: klee --max-time=50s --only-output-states-covering-new --exit-on-error-type=Assert --write-no-tests a.bc 2>&1 | %check
// CHECK: ASSERTION FAIL
#include <assert.h>
#include <klee/klee.h>
#include <string.h>

int main(void) {
  unsigned char word[17];
  klee_make_symbolic(word, sizeof word, "word");
  word[16] = 0;
  int classes = 0;
  for (int i = 0; i < 16; i++)
    for (int limit = 0; limit < 256 && word[i] >= limit; limit += 16)
      classes++;
  assert(strcmp((char *)word, "Keyword_42 {OK}!") != 0);
  return classes;
}
