// paths: 1
// complete: yes
// Each part of glibc has a handle of its own, which finds what the part defines or depends on.
#include <dlfcn.h>
#include <klee/klee.h>

int main(void) {
  void *math = dlopen("libm.so.6", RTLD_NOW);
  if (math == dlopen("libc.so.6", RTLD_NOW) || math != dlopen("libm.so.6", RTLD_NOW))
    klee_abort();
  if (dlsym(dlopen("libc.so.6", RTLD_NOW), "cos") || !dlsym(math, "cos") || !dlsym(math, "strlen"))
    klee_abort();
}
