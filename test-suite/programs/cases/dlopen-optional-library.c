// errors: assert
// complete: yes
// An optional library is loaded at run time and called with a concrete argument.
#include <assert.h>
#include <dlfcn.h>
#include <klee/klee.h>

int main(void) {
  unsigned char side;
  klee_make_symbolic(&side, sizeof side, "side");
  void *library = dlopen("libm.so.6", RTLD_NOW);
  if (!library)
    return 1;
  double (*root)(double) = (double (*)(double))dlsym(library, "sqrt");
  if (!root)
    return 1;
  if (side == (int)root(144.0))
    assert(0 && "goal");
  dlclose(library);
  return 0;
}
