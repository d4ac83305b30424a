// complete-runs: 0 of 1
// Any other library is called natively.
// RUN: %clang %s -o a.bc
// RUN: echo 'int triple(int x) { return 3 * x; }' | %cc -shared -fPIC -x c - -o libtriple.so
// RUN: %klee a.bc 2>&1 | %check
// CHECK: ./absent.so: cannot open shared object file
// CHECK: result 42
#include <dlfcn.h>
#include <stdio.h>

int main(void) {
  if (!dlopen("./absent.so", RTLD_NOW))
    puts(dlerror());
  int (*triple)(int) = dlsym(dlopen("./libtriple.so", RTLD_NOW), "triple");
  printf("result %d\n", triple(14));
}
