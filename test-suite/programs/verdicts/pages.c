// klee: --max-len=1
// status: 2
// Each page has its own protection, in a mapping or elsewhere.
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE = 4096 };
_Alignas(PAGE) char table[2 * PAGE];
volatile char sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size != 1) return 0;
  char *pages = mmap(0, 4 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages + PAGE, 3 * PAGE, PROT_READ | PROT_WRITE);
  mprotect(pages + 2 * PAGE, PAGE, PROT_READ);
  munmap(pages + 3 * PAGE, PAGE);
  mprotect(table, PAGE, PROT_READ);
  pages[PAGE + data[0]] = table[PAGE] = pages[2 * PAGE] + table[0];
  switch (data[0]) {
  case 0: sink = pages[PAGE - 1]; break; //~ ptr
  case 1: memset(pages + 2 * PAGE - 1, 0, 2); break; //~ read_only
  case 2: sink = pages[3 * PAGE]; break; //~ ptr
  case 3: table[PAGE - 1] = 1; break; //~ read_only
  }
  mprotect(table, PAGE, PROT_READ | PROT_WRITE);
  table[0] = 1;
  return munmap(pages, 3 * PAGE);
}
