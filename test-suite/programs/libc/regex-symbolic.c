// complete: yes
// Both a pattern and a text can be symbolic.
#include <assert.h>
#include <klee/klee.h>
#include <regex.h>

int main(void) {
  char pattern[3], text[2];
  regex_t regex;
  regmatch_t match;
  klee_make_symbolic(pattern, sizeof pattern, "pattern");
  klee_make_symbolic(text, sizeof text, "text");
  pattern[2] = text[1] = '\0';
  if (regcomp(&regex, pattern, REG_EXTENDED) || regexec(&regex, text, 1, &match, 0))
    return 0;
  assert(!((pattern[1] == '+') & (text[0] == 'q') & (match.rm_eo == 1))); //~ assert
}
