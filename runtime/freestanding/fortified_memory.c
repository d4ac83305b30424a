/* What _FORTIFY_SOURCE makes of memcpy, memmove and memset; `room` is the destination's size. */
#include "libc/engine.h"
#include <string.h>

void *__memcpy_chk(void *to, const void *from, size_t count, size_t room) {
  if (count > room)
    REPORT_OVERFLOW("memcpy overflow");
  return memcpy(to, from, count);
}

void *__memmove_chk(void *to, const void *from, size_t count, size_t room) {
  if (count > room)
    REPORT_OVERFLOW("memmove overflow");
  return memmove(to, from, count);
}

void *__memset_chk(void *to, int byte, size_t count, size_t room) {
  if (count > room)
    REPORT_OVERFLOW("memset overflow");
  return memset(to, byte, count);
}
