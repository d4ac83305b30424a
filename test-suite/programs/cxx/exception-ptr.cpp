// each-cflags: -stdlib=libc++ | -stdlib=libstdc++
// klee: --check=leak
// paths: 1
// complete: yes
// An exception outlives its handler in an exception_ptr, and nests in another.
#include <cstring>
#include <klee/klee.h>
#include <stdexcept>

template <class Error, class Action> static Error caught_from(Action action) {
  try {
    action();
  } catch (const Error &error) {
    return error;
  }
  klee_abort();
}

int main() {
  int payload = klee_int("payload");
  std::exception_ptr saved, made = std::make_exception_ptr(std::range_error("made"));
  try {
    throw payload;
  } catch (...) {
    saved = std::current_exception();
  }
  if (caught_from<int>([&] { std::rethrow_exception(saved); }) != payload)
    klee_abort();
  if (strcmp(caught_from<std::runtime_error>([&] { std::rethrow_exception(made); }).what(), "made"))
    klee_abort();
  try {
    try {
      std::rethrow_exception(saved);
    } catch (int) {
      std::throw_with_nested(std::logic_error("outer"));
    }
  } catch (const std::exception &outer) {
    if (caught_from<int>([&] { std::rethrow_if_nested(outer); }) == payload)
      return 0;
  }
  klee_abort();
}
