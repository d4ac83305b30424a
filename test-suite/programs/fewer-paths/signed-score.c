// klee: --only-output-states-covering-new
// status: 2
// A score that goes up and down in a callee can never overflow, and needs 240 vowels for the bug.
#include <klee/klee.h>
#include <stdlib.h>
static int is_vowel(char c) { return c == 'a' || c == 'e' || c == 'i' || c == 'o' || c == 'u'; }
int main(void) {
  char s[300]; klee_make_symbolic(s, sizeof s, "s");
  int v = 0;
  for (int i = 0; i < 300; i++) if (is_vowel(s[i])) v += 2; else v -= 1;
  if (v == 420) abort(); //~ abort
}
