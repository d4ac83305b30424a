// klee: --max-len=2
// status: 2
// complete: yes
// each-clang: 13 | 19 | 22
// each-cflags: -O0 | -O2
// An index past a row or a member is a finding, and the code behind it still runs.
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

struct record { int before; short cells[3]; int after[4]; };
int grid[3][4];
volatile int sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size != 2) return 0;
  struct record record = {0}, *pointer = &record;
  sink = grid[1][data[0] % 5]; //~ ptr
  sink = pointer->cells[data[1] % 4]; //~ ptr
  if (data[0] == 4 && data[1] == 3) abort(); //~ abort
  return 0;
}
