// each-cflags: -stdlib=libc++ -O0 | -stdlib=libstdc++ -O2
// each-klee: --check=leak | --optimize | --libc=none
// paths: 1
// complete: yes
// Destructors run in order through rethrows, and may themselves throw and catch.
#include <exception>
#include <klee/klee.h>

static long events;

static void note(int event) { events = 10 * events + event; }

struct Noted {
  int event, exceptions;
  ~Noted() {
    try {
      throw 'x';
    } catch (char) {
    }
    note(std::uncaught_exceptions() == exceptions ? event : 0);
  }
};

static void descend(int depth) {
  Noted noted{depth, 1};
  if (depth == 1)
    throw Noted{7, 0};
  descend(depth - 1);
}

static void pass_on() {
  Noted outer{5, 1};
  try {
    descend(3);
  } catch (Noted &) {
    note(4);
    throw;
  }
}

int main() {
  try {
    pass_on();
  } catch (...) {
    note(6);
  }
  if (events != 1234567)
    klee_abort();
}
