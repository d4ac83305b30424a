/* The character sets that iconv converts between. */
#ifndef KLEE_MUSL_CHARSET_H
#define KLEE_MUSL_CHARSET_H

#include "encoding.h"

struct charset {
  enum : char { UNKNOWN, NOT_MODELLED, SINGLE_BYTES, UTF_8, UCS_2, UTF_16, UCS_4, UTF_32 } kind;
  bool is_big_endian;
  /* Whether the text starts with a byte order mark. */
  bool is_marked;
  /* Whether it is wchar_t, to and from which glibc converts in one step. */
  bool is_internal;
  /* For single bytes, the characters from 128 on; zero where there is none. */
  const unsigned short *table;
};

/* `name` is in upper case. */
struct charset __klee_charset_named(const char *name, size_t length);

/* Returns the bytes that the character takes, or ILLEGAL or INCOMPLETE. */
int __klee_charset_decode(const struct charset *charset, unsigned *c, const char *text,
                          size_t limit);

/* Returns the number of bytes, which is at most six, or ILLEGAL. */
int __klee_charset_encode(const struct charset *charset, char *text, unsigned c);

/* The fewest bytes that a character takes. */
static inline size_t unit_of(const struct charset *charset) {
  return charset->kind >= UCS_4 ? 4 : charset->kind >= UCS_2 ? 2 : 1;
}

#endif
