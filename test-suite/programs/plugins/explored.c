// complete-runs: 2 of 2
// A plug-in that is given as source or as bitcode is explored.
// RUN: %clang %s -o a.bc && %clang %S/inputs/libcodec.c -o other.bc
// RUN: %klee --plugin=%S/inputs/libcodec.c a.bc 2>&1 | %check
// RUN: %klee --plugin=libcodec=other.bc a.bc 2>&1 | %check
// CHECK: libcodec.c:9: divide by zero
// CHECK-NOT: ERROR
// CHECK: completed paths = 1
// RUN: not %klee --plugin=absent.bc a.bc 2>&1 | grep absent.bc
#include <dlfcn.h>
#include <klee/klee.h>
#include <string.h>

#define CHECK(condition) ((condition) ? (void)0 : klee_abort())

int calls;

// The plug-in's function of this name is its own.
int decode(void) { return 0; }

int main(void) {
  void *library = dlopen("./libcodec.so.1", RTLD_NOW);
  CHECK(library && *(int *)dlsym(library, "scale") == 3);
  CHECK(!dlsym(library, "encode") && strstr(dlerror(), "undefined symbol: encode") && !dlerror());
  int (*decode)(int) = dlsym(library, "decode");
  decode(klee_range(0, 10, "code"));
  CHECK(calls == 1 && dlclose(library) == 0 && calls == -1);
  return 0;
}
