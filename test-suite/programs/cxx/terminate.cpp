// each-cflags: -stdlib=libc++ | -stdlib=libstdc++
// partial: 5
// paths: 1
// complete: yes
// stderr: terminating due to uncaught exception of type std::runtime_error: lost
// stderr: terminating due to uncaught exception of type int
// stderr: Pure virtual function called!
// Each way into std::terminate is an abort, and an uncaught exception is reported at its throw.
#include <cstdlib>
#include <klee/klee.h>
#include <stdexcept>

struct Base {
  Base() { indirectly(); }
  void indirectly() { pure(); } //~ abort
  virtual void pure() = 0;
};
struct Derived : Base {
  void pure() override {}
};

static void fail() { throw 1; }
static void promise() noexcept { fail(); } //~ abort

int main() {
  switch (klee_range(0, 6, "choice")) {
  case 0:
    throw std::runtime_error("lost"); //~ abort
  case 1:
    try {
      promise();
    } catch (...) {
    }
    break;
  case 2:
    Derived();
    break;
  case 3:
    throw; //~ abort
  case 4:
    std::terminate(); //~ abort
  case 5:
    std::set_terminate([] { std::_Exit(0); });
    fail();
  }
}
