// klee: --max-len=3
// status: 2
// These calls may read all that they are given. The string functions stop early.
#include <fcntl.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

volatile int sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size != 3) return 0;
  int null = open("/dev/null", O_WRONLY);
  sink = strncmp((const char *)data, "", 9) + (memchr(data, data[0], 9) != NULL);
  if (data[0] == 1) sink = write(null, data, 4); //~ ptr
  if (data[0] == 2) sink = bcmp("xyzzy", data, data[1] % 5); //~ ptr
  return close(null);
}
