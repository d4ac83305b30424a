// klee: --max-len=8 --max-time=50s --exit-on-error-type=Ptr --log=klee::search=debug --disable-solver-stage=parity
// stderr: find ending=Fault
// status: 2
// timeout: 120
// Compiled code unwinds through cleanups to the right handler, and knows a vector's size.
#include "inputs/checksum.h"

#include <stdexcept>
#include <vector>

static int cleanups;

struct Counted {
  ~Counted() { cleanups++; }
};

static void fail(int depth) {
  Counted counted;
  try {
    if (depth == 0) throw std::out_of_range("deep");
    fail(depth - 1);
  } catch (int) {
    cleanups = 100;
  }
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size != 8) return 0;
  std::vector<int> numbers;
  numbers.reserve(16);
  try {
    fail(2);
  } catch (const std::logic_error &) {
    numbers.assign(4, cleanups);
  }
  // No branch tells the valid input from the others.
  int is_valid = has_checksum(data) & (numbers.at(0) == 3);
  return numbers.data()[8 * is_valid] & 0; //~ ptr
}
