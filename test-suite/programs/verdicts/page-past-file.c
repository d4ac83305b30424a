// klee: --max-len=1
// status: 2
// A page that lies wholly past the end of its file faults, until the file grows.
#include <fcntl.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

volatile char sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  int file = open("file", O_RDWR | O_CREAT | O_TRUNC, 0600);
  sink = write(file, "abc", 3);
  char *pages = mmap(0, 8192, PROT_READ, MAP_SHARED, file, 0);
  sink = pages[4095];
  if (size) sink = pages[4096]; //~ ptr
  sink = pwrite(file, "d", 1, 4096);
  if (pages[4096] != 'd') abort();
  return munmap(pages, 8192) + close(file);
}
