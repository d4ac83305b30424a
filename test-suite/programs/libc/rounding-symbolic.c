// status: 2
// Only upward does a level below 3.5 round to the index past the end.
#include <fenv.h>
#include <klee/klee.h>
#include <math.h>

int main(void) {
  int table[4] = {0};
  float level;
  klee_make_symbolic(&level, sizeof level, "level");
  if (!(level >= 0 && level < 3.25f))
    return 0;
  table[lrintf(level)]++;
  fesetround(FE_UPWARD);
  return table[lrintf(level)]; //~ ptr
}
