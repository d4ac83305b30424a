// klee: --max-len=1 -D_GNU_SOURCE
// status: 2
// glibc parses %F, and the day then indexes a week.
#include <stddef.h>
#include <stdint.h>
#include <time.h>

int per_day[7];

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  struct tm date = {0};
  if (size == 1 && data[0] == 'd' && strptime("2020-03-07", "%F", &date)) per_day[date.tm_mday]++; //~ ptr
  return 0;
}
