/* The scanf family, narrow and wide, with glibc's behaviour. */
#ifndef KLEE_MUSL_SCAN_H
#define KLEE_MUSL_SCAN_H

#include "libc/engine.h"
#include <stdarg.h>
#include <stddef.h>

/* Input is looked at a character at a time, so only the part that the format needs can fork. */
struct scanner {
  /* Gives the next character, or -1, and leaves it there. */
  int (*peek)(struct scanner *);
  /* Passes the character that was just looked at. */
  void (*pass)(struct scanner *);
  void *source;
  /* Set if the input and the format are wide, so that narrow scanning links no tables. */
  int (*is_wide_space)(unsigned c);
  /* In GNU's dialect "%as" allocates, and in C23's "0b" starts a number. */
  enum dialect { GNU, C99, C23 } dialect;
  /* A stream notes its end when it is looked at, even where the character is not needed. */
  bool is_stream;
  size_t count;
};

/* Returns what scanf does. */
int __klee_scan(struct scanner *scanner, const void *format, va_list arguments);

/* These return whether the input starts with such a number. `width` is negative if there is none.
 * `size` is that of the result in bytes. */
bool __klee_scan_integer(struct scanner *scanner, int conversion, int width, int size,
                         unsigned long long *value);
bool __klee_scan_float(struct scanner *scanner, int width, int size, void *value);

static inline int peek(struct scanner *scanner) { return scanner->peek(scanner); }

static inline void pass(struct scanner *scanner) {
  scanner->pass(scanner);
  scanner->count++;
}

#endif
