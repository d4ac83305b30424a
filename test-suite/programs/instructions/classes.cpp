// paths: 1
// cflags: -fno-rtti -fno-exceptions
// each-clang: 13 | 16 | 19 | 22
// each-cflags: -O0 | -O2
// complete: yes
// Virtual calls through thunks, pointers to members, and objects built before main.
#include "inputs/check.h"

struct Shape {
  int scale = 1;
  virtual int corners() const { return 0; }
};

struct Named {
  virtual char initial() const { return '?'; }
};

struct Square : virtual Shape, Named {
  explicit Square(int size) { scale = size; }
  int corners() const override { return 4; }
  char initial() const override { return 's'; }
  int area() const { return scale * scale; }
};

static Square first(3);

static void checks(void) {
  Shape plain;
  const Shape *shapes[] = {&plain, &first};
  CHECK(shapes[HIDE(int, 1)]->corners() == 4 && shapes[HIDE(int, 0)]->corners() == 0);
  const Named *volatile named = &first;
  CHECK(named->initial() == 's');
  int (Square::*const members[])() const = {&Square::area, &Square::corners};
  CHECK((first.*members[HIDE(int, 0)])() == 9 && (first.*members[HIDE(int, 1)])() == 4);
}
