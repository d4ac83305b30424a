// What C++ adds to a module: templates, virtual calls, constructors of globals and exceptions.
#include <klee/klee.h>

struct Shape {
  virtual ~Shape() = default;
  virtual int area() const = 0;
};

template <typename Length> struct Square : Shape {
  Length side;
  explicit Square(Length side) : side(side) {}
  int area() const override {
    if (side > 100) throw side;
    return side * side;
  }
};

static Square<short> unit(1);

int main() {
  unsigned char side;
  klee_make_symbolic(&side, sizeof side, "side");
  Square<long> square(side);
  auto measure = [&](const Shape &shape) { return shape.area() + side; };
  try {
    return side & 1 ? measure(unit) : measure(square);
  } catch (long) {
    return 0;
  }
}
