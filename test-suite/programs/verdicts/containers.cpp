// klee: --max-len=1
// status: 2
// Spare capacity is out of bounds however it is reached, and so is the count before an array.
#include <cstring>
#include <deque>
#include <stddef.h>
#include <stdint.h>
#include <vector>

struct Counted { long value = 0; ~Counted() {} };
struct Base { int id = 0; };
struct Derived : Base { int more[4]; };
volatile long sink;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size != 1) return 0;
  std::vector<char> text(5, 'a');
  text.pop_back();
  std::deque<long> queue = {1, 2};
  queue.pop_front();
  Counted *array = new Counted[2];
  char copy[8];
  switch (data[0]) {
  case 0: sink = text.data()[4]; break; //~ ptr
  case 1: memcpy(copy, text.data(), 5); break; //~ ptr
  case 2: sink = (&queue.front())[-1]; break; //~ ptr
  case 3: sink = array[-1].value; break; //~ ptr
  case 4: ::operator delete(new Derived, sizeof(Base)); break; //~ free
  }
  delete[] array;
  return 0;
}
