// klee: --only-output-states-covering-new --debug-validate-solver=false
// status: 2
// A million known values, written and read at symbolic indices.
#include <klee/klee.h>
#include <stdlib.h>

enum { COUNT = 1000000 };
static int values[COUNT];

int main(void) {
  int written = klee_range(0, COUNT, "written"), read = klee_range(0, COUNT, "read");
  for (int i = 0; i < COUNT; i++) values[i] = i * 3;
  values[written] = -1;
  if (values[read] == 3 * (COUNT - 2)) abort(); //~ abort
}
