// complete-runs: 1 of 1
// Several bitcode files are one program, and a section has the variables of all.
// RUN: %clang %s -o a.bc && %clang -DOTHER %s -o b.bc
// RUN: %klee a.bc b.bc -- c.bc 2>&1 | %check
// CHECK-NOT: ERROR
// CHECK: completed paths = 1
#include <assert.h>
#include <string.h>

#ifdef OTHER
__attribute__((used, section("terms"))) static const int seven = 7;
#else
__attribute__((used, section("terms"))) static const int five = 5;
extern const int __start_terms[], __stop_terms[];

int main(int argc, char **argv) {
  int sum = 0;
  for (const int *term = __start_terms; term < __stop_terms; term++)
    sum += *term;
  assert(sum == 12 && argc == 2 && strcmp(argv[1], "c.bc") == 0);
}
#endif
