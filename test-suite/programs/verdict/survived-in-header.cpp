// status: 2
// Leaks and overflows that pass through one line of a header are each a finding at the user's line.
#include <functional>
#include <klee/klee.h>
#include <memory>

static int add(int value) {
  int sum = std::plus<int>()(value, 1); //~ overflow
  return std::plus<int>()(value, -1) ^ sum; //~ overflow
}

static void lose_blocks() {
  std::make_unique<int>().release(); //~ leak
  std::make_unique<int>().release(); //~ leak
}

int main() {
  add(klee_int("value"));
  lose_blocks();
}
