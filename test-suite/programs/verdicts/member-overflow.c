// klee: --max-len=1
// status: 2
// name[4] is the next member.
#include <stddef.h>
#include <stdint.h>

struct { uint8_t name[4], is_admin, level; } user;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size == 1 && data[0] <= 4) user.name[data[0]] = 1; //~ ptr
  return 0;
}
