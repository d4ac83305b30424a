// cflags: -std=c++11
// each-cflags: -stdlib=libc++ | -stdlib=libstdc++ -Wno-deprecated-declarations
// paths: 3
// partial: 1
// complete: yes
// An exception that a specification does not allow goes to the unexpected handler.
#include <exception>
#include <klee/klee.h>

static void pass(int choice) throw(int, std::bad_exception) {
  if (choice == 0)
    throw 0;
  throw 1.5;
}

static void strict() throw(int) { throw 1.5; } //~ abort

int main() {
  int choice = klee_range(0, 4, "choice");
  if (choice == 1)
    std::set_unexpected([] { throw 1; });
  else
    std::set_unexpected([] { throw; });
  try {
    choice == 3 ? strict() : pass(choice);
  } catch (int caught) {
    if (caught == choice)
      return 0;
  } catch (std::bad_exception &) {
    if (choice == 2)
      return 0;
  }
  klee_report_error(__FILE__, __LINE__, "wrong handler", "wrong.err");
}
