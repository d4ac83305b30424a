// cflags: -m32 -std=c++17 -fsized-deallocation
// paths: 2
// complete: yes
// Exceptions, and the forms of new and delete whose names hold the width of size_t.
#include <klee/klee.h>
#include <new>
#include <stdexcept>
#include <string>

struct alignas(64) Guard {
  int &count;
  ~Guard() { count++; }
};

static void check(int value, int &cleanups) {
  Guard guard{cleanups};
  if (value == 7)
    throw std::out_of_range(std::string("value ") + "seven");
}

int main() {
  int value = klee_int("value"), cleanups = 0;
  delete new (std::nothrow) Guard{cleanups};
  try {
    check(value, cleanups);
    klee_assert(value != 7);
  } catch (const std::runtime_error &) {
    klee_abort();
  } catch (const std::logic_error &error) {
    klee_assert(value == 7 && error.what() == std::string("value seven"));
  }
  klee_assert(cleanups == 2);
}
