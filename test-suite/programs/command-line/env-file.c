// The file of --env-file may be one of KLEE's or a .env file, and takes nothing from the host.
// RUN: %clang %s -o a.bc
// RUN: printf '\xef\xbb\xbfexport A=1\r\nB = 2\r\n# Why\r\nC="3 4"\r\nD=$SECRET #\\n' >variables
// RUN: SECRET=leaked %status 0 %klee --env-file=variables --fail-on=error,incomplete a.bc
// RUN: printf 'A=1\nB="$SECRET"\n' >substituted && echo A=1 | iconv -t UTF-16 >wide
// RUN: { SECRET=leaked %status 1 %klee --env-file=substituted a.bc; %status 1 %klee --env-file=wide a.bc; } 2>&1 | %check
// CHECK: KLEE: ERROR: cannot read --env-file substituted: line 2 has a $, but no variable is substituted
// CHECK: KLEE: ERROR: cannot read --env-file wide: line 1 has a NUL byte
#include <assert.h>
#include <string.h>

int main(int argc, char **argv, char **variables) {
  const char *expected[] = {"A=1", "B=2", "C=3 4", "D=$SECRET #\\n"};
  for (int at = 0; at < 4; at++) assert(strcmp(variables[at], expected[at]) == 0);
  assert(!variables[4]);
  return 0;
}
