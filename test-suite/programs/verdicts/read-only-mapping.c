// klee: --max-len=1
// status: 2
// A write to a mapping that may only be read.
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *page = mmap(0, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (size == 1 && data[0] == 'w') page[0] = 1; //~ read_only
  munmap(page, 4096);
  return 0;
}
