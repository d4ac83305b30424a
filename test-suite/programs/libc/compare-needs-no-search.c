// complete: yes
// paths: 8
// A parser that steps over words by the result of strcmp never reaches the SAT solver.
// RUN: %check <out/info
// CHECK: total queries = 0
#include <klee/klee.h>
#include <stdbool.h>
#include <string.h>

static const char **next;

static bool accept(const char *word) {
  bool found = !strcmp(*next, word);
  next += found;
  return found;
}

int main(void) {
  char first[8], second[8];
  klee_make_symbolic(first, sizeof first, "first");
  klee_make_symbolic(second, sizeof second, "second");
  first[7] = second[7] = '\0';
  const char *words[] = {first, second, ""};
  next = words;
  if (accept("length"))
    return 1;
  if (accept("match") || accept("matches"))
    if (accept("index") || accept("("))
      return 2;
  return 0;
}
