// The headers are clean in the oldest dialects of C and C++.
// RUN: for compiler in 'gcc -std=c89' 'clang-19 -std=c89' 'clang-19 -xc++ -std=c++98'; do \
// RUN:   grep -v '^//' %s > plain.c; \
// RUN:   $compiler -I %include -pedantic -Wall -Wextra -Werror -fsyntax-only plain.c; done
#include <klee/ADT/KTest.h>
#include <klee/klee.h>

int main(void) {
  klee_assert(klee_int("number") != 0);
  return 0;
}
