/* The two encodings that a locale can have, ASCII and UTF-8. As in glibc, UTF-8 goes up to six
 * bytes and 31 bits. */
#ifndef KLEE_MUSL_ENCODING_H
#define KLEE_MUSL_ENCODING_H

#include "libc/characters.h"
#include "libc/engine.h"
#include <locale.h>
#include <stdlib.h>
#include <wchar.h>

enum { LONGEST_CHARACTER = 6 };

/* What decoding gives in place of a length. */
enum { ILLEGAL = -1, INCOMPLETE = -2 };

/* The running thread's, which is never LC_GLOBAL_LOCALE. */
locale_t __klee_current_locale(void);
char *__klee_locale_name(locale_t locale, int category);

static inline bool is_utf8(void) { return MB_CUR_MAX > 1; }

static inline bool is_utf8_in(locale_t locale) { return locale->__locales[LC_CTYPE]; }

static inline bool is_surrogate(unsigned c) { return IS_BETWEEN(c, 0xd800, 0xdfff); }

/* Unicode's language tags, which glibc drops where a character set lacks them. */
static inline bool is_tag(unsigned c) { return IS_BETWEEN(c, 0xe0000, 0xe007f); }

/* Goes on with the character that `state` has the start of. Returns the bytes that it took, which
 * is a concrete number, or ILLEGAL or INCOMPLETE. */
int __klee_decode_utf8(unsigned *c, const char *text, size_t limit, mbstate_t *state);

/* Returns the concrete number of bytes, or ILLEGAL. */
int __klee_encode_utf8(char *text, unsigned c);

#endif
