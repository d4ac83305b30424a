// klee: --libc=none --emit-all-errors
// complete: no
// stderr-not: may be no bug
// Containers, printing and exit handlers of the host's libstdc++ cast no doubt on a later fault.
#include <cassert>
#include <iostream>
#include <klee/klee.h>
#include <set>

int main() {
  std::set<int> numbers;
  if (klee_int("side"))
    numbers.insert(1);
  numbers.insert(2);
  std::cout << "size " << numbers.size() << '\n';
  assert(numbers.empty()); //~ assert
}
