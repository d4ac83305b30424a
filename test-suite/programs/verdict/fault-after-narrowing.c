// errors: abort?
// complete: no
// A fault is still a bug after a value was fixed, and after an example value if the fault also
// happens on that value. Each such test replays.
#include <assert.h>
#include <klee/klee.h>
#include <stdlib.h>
#include <unistd.h>

int main(void) {
  int value = klee_range(0, 100, "value");
  char byte;
  switch (klee_range(0, 3, "case")) {
  case 0:
    read(0, &byte, value & 1);
    assert(!"after a fixed value"); //~ assert
  case 1:
    if (klee_get_value_i32(value) != value)
      abort();
    break;
  case 2:
    klee_get_value_i32(value);
    assert(!"after an example"); //~ assert
  }
}
