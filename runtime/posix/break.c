/* The program break. It moves within one block, whose pages beyond the break are barred. */
#include "support.h"

#define ROOM (1UL << 28)

static char *start;
static size_t used;

/* Returns the break, which a failure leaves where it was. */
long __klee_sys_brk(char *wanted) {
  if (!start) {
    __klee_leave_unchecked("malloc's moving the program break");
    start = __klee_allocate_pages(ROOM);
    __klee_protect(start, ROOM, PAGE_UNMAPPED);
  }
  if ((size_t)wanted < (size_t)start)
    return (long)(start + used);
  size_t size = (size_t)wanted - (size_t)start;
  if (size > ROOM) {
    __klee_unmodelled("moving the program break by more than 256 MiB");
    return (long)(start + used);
  }
  size_t old_end = each_value(whole_pages(used)), end = each_value(whole_pages(size));
  if (end > old_end) {
    __klee_protect(start + old_end, end - old_end, PAGE_WRITABLE);
  } else if (end < old_end) {
    __klee_override_protection(true);
    memset(start + end, 0, old_end - end);
    __klee_override_protection(false);
    __klee_protect(start + end, old_end - end, PAGE_UNMAPPED);
  }
  used = size;
  return (long)(start + used);
}
