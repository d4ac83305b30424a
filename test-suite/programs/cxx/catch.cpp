// each-cflags: -stdlib=libc++ -O0 | -stdlib=libstdc++ -O0 | -stdlib=libc++ -O2
// paths: 8
// complete: yes
// The first handler that fits gets the exception, adjusted to its type.
#include <klee/klee.h>
#include <stdexcept>

struct Left {
  int left = 1;
  virtual ~Left() = default;
};
struct Right {
  int right = 2;
};
struct Both : Left, virtual Right {};
struct Hidden : private Right {};

static Both both;

[[gnu::noinline]] static void raise(int choice, int payload) {
  switch (choice) {
  case 1:
    throw payload;
  case 2:
    throw Both();
  case 3:
    throw &both;
  case 4:
    throw std::out_of_range("range");
  case 5:
    throw "text";
  case 6:
    throw Hidden();
  case 7:
    throw nullptr;
  }
}

static int handler_for(int choice, int payload) {
  try {
    try {
      raise(choice, payload);
    } catch (long) {
      klee_abort();
    } catch (int caught) {
      return caught == payload;
    }
    return 0;
  } catch (const Right &caught) {
    return caught.right;
  } catch (const Right *caught) {
    return caught ? 1 + caught->right : 7;
  } catch (const std::logic_error &caught) {
    return caught.what()[0] == 'r' ? 4 : -1;
  } catch (const char *caught) {
    return caught[0] == 't' ? 5 : -1;
  } catch (...) {
    return 6;
  }
}

int main() {
  int choice = klee_range(0, 8, "choice");
  if (handler_for(choice, klee_int("payload")) != choice)
    klee_abort();
}
