// complete-runs: 0 of 2
// What needs libstdc++ itself ends its path with advice; other paths go on.
// RUN: %clangxx -stdlib=libstdc++ %s -o a.bc
// RUN: %klee a.bc 2>&1 | %check
// CHECK-DAG: ERROR: {{.*}}operator<<(int) is in libstdc++, which has no bitcode; recompile with -stdlib=libc++
// CHECK-DAG: ERROR: {{.*}}std::cerr is in libstdc++, which has no bitcode; recompile with -stdlib=libc++
// CHECK: completed paths = 1
// RUN: mkdir empty
// RUN: KLEE_RUNTIME_LIBRARY_PATH=empty %klee a.bc 2>&1 | %check --check-prefix=UNBUILT
// UNBUILT: needs the C++ library; build it with `./bootstrap libraries`
// RUN: KLEE_RUNTIME_LIBRARY_PATH=empty %status 1 %klee --libcxx a.bc 2>&1 | %check --check-prefix=OPTION
// OPTION: --libcxx needs libcxx.bca, which is not in empty; build it with `./bootstrap libraries`
#include <iostream>
#include <klee/klee.h>

int main() {
  int choice = klee_int("choice");
  if (choice == 1)
    std::cout << 1;
  if (choice == 2)
    return std::cerr.flags();
}
