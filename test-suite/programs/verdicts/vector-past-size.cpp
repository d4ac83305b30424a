// klee: --max-len=1
// status: 2
// An index past size() that stays within the capacity.
#include <stddef.h>
#include <stdint.h>
#include <vector>

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  std::vector<long> slots(3);
  slots.reserve(8);
  if (size == 1 && data[0] <= slots.size()) slots[data[0]] = 1; //~ ptr
  return 0;
}
