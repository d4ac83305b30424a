// cflags: -m32
// paths: 1
// complete: no
// stderr: dlopen is undefined, and a 32-bit module cannot use native code
// stderr: elsewhere is undefined, and a 32-bit module cannot use native code
// no-replay: the program does not link
// Only the paths that need the host's code or variables end.
#include <dlfcn.h>
#include <klee/klee.h>

extern int elsewhere;

int main(void) {
  if (klee_int("calls"))
    dlopen("libz.so.1", RTLD_NOW); //~ external
  else if (klee_int("reads"))
    return elsewhere; //~ external
}

// RUN: mkdir empty
// RUN: KLEE_RUNTIME_LIBRARY_PATH=empty %status 1 %klee --posix-runtime program.bc 2>&1 | %check
// CHECK: --posix-runtime needs musl.bca, which is not in empty/i386; install gcc-multilib and build
