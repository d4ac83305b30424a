/* Lets AddressSanitizer check the index of isalpha, tolower and their kin. glibc's macros index
 * tables that have no red zones, so they get copies on the heap. */
#if __has_feature(address_sanitizer)
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* A table covers every signed and every unsigned character. */
enum { NEGATIVE_CHARACTERS = 128, ALL_CHARACTERS = 384 };

void __lsan_ignore_object(const void *block);

static const void *copy_table(const void *table, size_t entry_size) {
  size_t before = NEGATIVE_CHARACTERS * entry_size, size = ALL_CHARACTERS * entry_size;
  char *copy = memcpy(malloc(size), (const char *)table - before, size);
  __lsan_ignore_object(copy);
  return copy + before;
}

/* Each thread has a locale, and the copy follows it. */
#define CHECKED_TABLE(Entry, name)                                                                 \
  __attribute__((weak)) const Entry **name(void) {                                                 \
    static __thread const Entry **current, *copied, *copy;                                         \
    if (!current) current = ((__typeof__(name) *)dlsym((void *)-1 /* RTLD_NEXT */, #name))();      \
    if (copied != *current) copy = copy_table(copied = *current, sizeof(Entry));                   \
    return &copy;                                                                                  \
  }

CHECKED_TABLE(unsigned short, __ctype_b_loc)
CHECKED_TABLE(int32_t, __ctype_tolower_loc)
CHECKED_TABLE(int32_t, __ctype_toupper_loc)
#endif
