// complete-runs: 0 of 2
// What needs a part of libstdc++ without bitcode ends its path with advice; other paths go on.
// RUN: %clangxx -stdlib=libstdc++ %s -o a.bc
// RUN: %klee a.bc 2>&1 | %check
// CHECK: ERROR: {{.*}}random_device{{.*}} is in a part of libstdc++ that has no bitcode; recompile with -stdlib=libc++
// CHECK: completed paths = 1
// RUN: mkdir empty
// RUN: KLEE_RUNTIME_LIBRARY_PATH=empty %klee a.bc 2>&1 | %check --check-prefix=UNBUILT
// UNBUILT: needs the C++ library; build it with `./bootstrap libraries`
// RUN: KLEE_RUNTIME_LIBRARY_PATH=empty %status 1 %klee --libcxx a.bc 2>&1 | %check --check-prefix=OPTION
// OPTION: --libcxx needs libcxx.bca, which is not in empty; build it with `./bootstrap libraries`
#include <klee/klee.h>
#include <random>

int main() {
  if (klee_int("choice") == 1)
    return std::random_device()() == 0;
}
