// complete-runs: 0 of 1
// A case or a condition that has no edge of its own still gets a test.
// RUN: klee %s --max-len=64 --max-instructions=3000000 --fewer-paths=false --output-dir=out
// RUN: clang-19 -DREPORT %s -o report
// RUN: for input in out/corpus/*; do ./report <$input; done | sort -u | %check
// CHECK: case a
// CHECK-NEXT: case k
// CHECK-NEXT: case z
// CHECK-NEXT: flag 0
// CHECK-NEXT: flag 1
#include <stddef.h>
#include <stdio.h>

#ifdef REPORT
#define report printf
#else
#define report(...)
#endif

int flag, digits;

int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size) {
  if (size < 2) return 0;
  switch (data[0]) {
  case 'a':
  case 'k':
  case 'z':
    report("case %c\n", data[0]);
    flag = data[1] == 77;
    report("flag %d\n", flag);
  }
  // These paths keep the run going, and no proof covers the allocations.
  for (size_t at = 0; at < size; at++)
    if (data[at] % 7 == 3) __builtin_free(__builtin_malloc(++digits));
  return 0;
}

#ifdef REPORT
int main(void) {
  unsigned char data[64];
  return LLVMFuzzerTestOneInput(data, fread(data, 1, sizeof data, stdin));
}
#endif
