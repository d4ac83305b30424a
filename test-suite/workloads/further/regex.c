/* Recursion and backtracking: a symbolic pattern (literals, . * + ? ^ $) against fixed texts. */
#include <klee/klee.h>

#ifndef N
#define N 5
#endif
static int here(const char *pattern, const char *text);

static int accepts(char atom, char c) { return c != 0 && (atom == '.' || atom == c); }

static int repeat(char atom, const char *rest, const char *text) {
  while (!here(rest, text)) {
    if (!accepts(atom, *text)) return 0;
    text++;
  }
  return 1;
}

static int here(const char *pattern, const char *text) {
  char atom = pattern[0];
  if (atom == 0) return 1;
  switch (pattern[1]) {
  case '*': return repeat(atom, pattern + 2, text);
  case '+': return accepts(atom, *text) && repeat(atom, pattern + 2, text + 1);
  case '?':
    if (accepts(atom, *text) && here(pattern + 2, text + 1)) return 1;
    return here(pattern + 2, text);
  case 0:
    if (atom == '$') return *text == 0;
  }
  return accepts(atom, *text) && here(pattern + 1, text + 1);
}

static int search(const char *pattern, const char *text) {
  if (*pattern == '^') return here(pattern + 1, text);
  for (; !here(pattern, text); text++)
    if (*text == 0) return 0;
  return 1;
}

int main(void) {
  char pattern[N + 1];
  klee_make_symbolic(pattern, sizeof pattern, "pattern");
  pattern[N] = 0;
  return search(pattern, "abba") && !search(pattern, "cab");
}
