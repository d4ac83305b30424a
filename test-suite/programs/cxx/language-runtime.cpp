// each-cflags: -stdlib=libc++ | -stdlib=libstdc++
// paths: 2
// complete: yes
// stdout: thread-local static global
// RTTI, static objects, a failing new, and the library's own exceptions need no option.
#include <cstdio>
#include <functional>
#include <iostream>
#include <klee/klee.h>
#include <memory>
#include <string>
#include <typeinfo>
#include <vector>

#define EXPECT(condition) ((condition) ? (void)0 : klee_abort())
#define EXPECT_THROW(type, ...)                                                                    \
  try {                                                                                            \
    __VA_ARGS__;                                                                                   \
    klee_abort();                                                                                  \
  } catch (const type &) {                                                                         \
  }

struct Shape {
  virtual ~Shape() = default;
};
struct Circle : virtual Shape {};
struct Square : virtual Shape {};

struct Farewell {
  const char *text;
  ~Farewell() { fputs(text, stdout); }
} global{"global\n"};

static int attempts;

static void construct_once() {
  static Farewell local{++attempts == 1 ? throw 0 : "static "};
  thread_local Farewell own{"thread-local "};
}

int main() {
  bool is_round = klee_int("is_round");
  std::shared_ptr<Shape> shape = std::make_shared<Square>();
  if (is_round)
    shape = std::make_shared<Circle>();
  Shape &plain = *shape;
  EXPECT(!!dynamic_cast<Circle *>(&plain) == is_round);
  EXPECT((typeid(plain) == typeid(Square)) != is_round);
  Shape base;
  EXPECT_THROW(std::bad_cast, (void)dynamic_cast<Circle &>(base));

  EXPECT_THROW(int, construct_once());
  construct_once();
  construct_once();
  EXPECT(attempts == 2);

  volatile size_t huge = size_t(1) << 60;
  EXPECT_THROW(std::bad_alloc, delete[] new char[huge]);
  EXPECT(!new (std::nothrow) char[huge]);
  EXPECT_THROW(std::out_of_range, (void)std::vector<int>(2).at(2));
  EXPECT_THROW(std::bad_function_call, std::function<void()>()());
  EXPECT_THROW(std::runtime_error, throw std::overflow_error(std::string("a") + "b"));
}
