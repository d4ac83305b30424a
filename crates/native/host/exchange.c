/* Puts the program's objects at their addresses before a call, and finds what the call changed. */
#include "host.h"
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { WORD = 8, STRIDE = 256 };

/* Arrays of `struct bytes`, and the watched ranges' contents before the call, end to end. */
static struct buffer mapped, watched, before;

#define FOR_EACH(range, buffer)                                                                    \
  for (struct bytes *range = (struct bytes *)(buffer).start;                                       \
       (char *)range < (buffer).start + (buffer).length; range++)

static void append(struct buffer *ranges, struct bytes range) {
  memcpy(extend(ranges, sizeof range), &range, sizeof range);
}

static struct bytes take_range(void) {
  char *start = (char *)take_word();
  return (struct bytes){start, take_word()};
}

/* Pages that an earlier call kept are already there. */
static void map_pages(struct bytes pages, bool is_kept) {
  if (syscall(SYS_mmap, pages.start, pages.length, PROT_READ | PROT_WRITE,
              MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) != -1) {
    if (!is_kept)
      append(&mapped, pages);
  } else if (pages.length > PAGE) {
    for (size_t offset = 0; offset < pages.length; offset += PAGE)
      map_pages((struct bytes){pages.start + offset, PAGE}, is_kept);
  }
}

void take_memory(void) {
  for (uint64_t count = take_word(); count; count--) {
    struct bytes pages = take_range();
    map_pages(pages, take_word());
  }
  for (uint64_t count = take_word(); count; count--) {
    void *address = (void *)take_word();
    struct bytes bytes = take_bytes();
    /* A variable may be read-only though the program does not declare it so. */
    if (memcmp(address, bytes.start, bytes.length))
      memcpy(address, bytes.start, bytes.length);
  }
  for (uint64_t count = take_word(); count; count--)
    append(&watched, take_range());
  FOR_EACH(range, watched) { memcpy(extend(&before, range->length), range->start, range->length); }
}

static bool differs(struct bytes range, const char *old, size_t offset, size_t length) {
  return offset < range.length &&
         memcmp(range.start + offset, old + offset, MIN(length, range.length - offset));
}

/* Adds each run of changed words, and an empty one at the end. */
static void put_changes_of(struct bytes range, const char *old) {
  for (size_t offset = 0; offset < range.length;) {
    if (offset % STRIDE == 0 && !differs(range, old, offset, STRIDE)) {
      offset += STRIDE;
      continue;
    }
    size_t end = offset;
    while (differs(range, old, end, WORD))
      end += WORD;
    if (end > offset) {
      put_bytes(range.start + offset, MIN(end, range.length) - offset);
      put_word(offset);
    }
    offset = end + WORD;
  }
  put_bytes("", 0);
}

void put_changes(void) {
  const char *old = before.start;
  FOR_EACH(range, watched) {
    put_changes_of(*range, old);
    old += range->length;
  }
}

void unmap_memory(void) {
  FOR_EACH(pages, mapped) { syscall(SYS_munmap, pages->start, pages->length); }
  mapped.length = watched.length = before.length = 0;
}

size_t watched_size(uintptr_t address) {
  FOR_EACH(range, watched) {
    if (address - (uintptr_t)range->start < range->length)
      return (uintptr_t)range->start + range->length - address;
  }
  return 0;
}
