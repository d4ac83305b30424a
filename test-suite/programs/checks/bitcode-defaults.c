// complete: yes
// Bitcode gets the checks that need no recompiling. Undefined arithmetic and leaks are on request.
// RUN: %klee --output-dir=all --check=all program.bc 2>&1 | grep ERROR | sort | %check
// no-replay: only the sanitizers that --confirm chooses see these
#include <emmintrin.h>
#include <klee/klee.h>
#include <stdlib.h>

struct { char name[4]; int is_admin; char trailing[1]; } user;
int grid[2][3];
_Alignas(16) char row[32];
char *start = row;
volatile long sink;

int main(void) {
  unsigned char index;
  klee_make_symbolic(&index, sizeof index, "index");
  user.name[index % 5] = 1; //~ ptr
  sink = user.trailing[index % 3];
  sink = grid[0][index % 4]; //~ ptr
  // CHECK: [[@LINE+1]]: counting the zeros of 0
  sink = __builtin_clz(index) + __builtin_ffs(index);
  // CHECK: [[@LINE+1]]: float is out of the range of its integer type
  sink = (signed char)(index * 0.6);
  // CHECK-NOT: float is out
  sink = (unsigned char)(index - 0.5f) + (signed char)(index - 128.5);
  // CHECK: [[@LINE+1]]: memory leak
  sink = malloc(1) != NULL;
  if (index == 9)
    sink = _mm_cvtsi128_si32(*(__m128i *)(start + index)); //~ ptr
  return 0;
}
