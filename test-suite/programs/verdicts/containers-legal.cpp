// klee: --max-len=3 --max-exact-len=0
// status: 0
// Containers that grow and shrink, also by symbolic amounts.
#include <deque>
#include <stddef.h>
#include <stdint.h>
#include <string>
#include <vector>

struct Counted { long value = 1; ~Counted() {} };
volatile long sink;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  std::vector<uint8_t> bytes(data, data + size);
  bytes.push_back(1);
  bytes.insert(bytes.begin(), 2);
  bytes.resize(size ? data[0] % 4 + 1 : 1);
  sink = bytes.back();
  bytes.shrink_to_fit();
  std::deque<std::string> queue;
  for (int round = 0; round < 200; round++) queue.push_front(std::string(round % 30, 'x'));
  while (queue.size() > 1) queue.pop_back();
  sink = queue.front().size();
  std::vector<bool> bits(size + 70);
  bits.push_back(true);
  sink = bits[size] + bits.back();
  delete[] new Counted[size];
  return 0;
}
