// A template from a system header is library code, inlined or not.
// each-cflags: -O0 | -O2
// complete-runs: 1 of 1
// RUN: %clangxx %s -o a.bc && %klee --output-dir=out a.bc 2>&1 | %check
// RUN: jq -e '[.files[].name | endswith("system-header.cpp")] == [true]' out/coverage.json
#include <algorithm>
#include <klee/klee.h>

int values[4];

namespace app {
__attribute__((noinline)) void swap_first(int index) {
  std::swap(values[0], values[index]);
}
} // namespace app

int main() {
  app::swap_first(klee_range(0, 5, "index"));
}
// CHECK:      --> {{.*}}system-header.cpp:13:3
// CHECK:      read of 4 bytes at offset 16 of `values` (16 bytes)
// CHECK:      = stack:
// CHECK-NEXT: swap<int>{{.*}} (library)
// CHECK-NEXT: app::swap_first(int) at {{.*}}system-header.cpp:13:3
// CHECK:      index = 4
