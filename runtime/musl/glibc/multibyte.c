/* Converting between multibyte and wide characters. Bytes above 127 are not characters of the C
 * locale. */
#include "approximate.h"
#include "encoding.h"
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <uchar.h>

/* In a state's count: it holds half of a surrogate pair. */
enum { HAS_SURROGATE = 1 << 16 };

static int decode(unsigned *c, const char *text, size_t limit, mbstate_t *state) {
  int length = is_utf8()                             ? __klee_decode_utf8(c, text, limit, state)
               : !limit                              ? INCOMPLETE
               : fork_on((*c = *text & 0xff) < 0x80) ? 1
                                                     : ILLEGAL;
  if (length == ILLEGAL)
    errno = EILSEQ;
  return length;
}

static int encode(char *text, unsigned c) {
  int length = is_utf8() || fork_on(c < 0x80) ? __klee_encode_utf8(text, c) : ILLEGAL;
  if (length == ILLEGAL && fork_on(is_tag(c))) {
    __klee_approximate("language tags in the locale C");
    return 0;
  }
  if (length == ILLEGAL)
    errno = EILSEQ;
  return length;
}

int mbsinit(const mbstate_t *state) { return !state || !state->__count; }

size_t mbrtowc(wchar_t *wide, const char *text, size_t limit, mbstate_t *state) {
  static mbstate_t own;
  if (!text)
    wide = NULL, text = "", limit = 1;
  unsigned c;
  int length = decode(&c, text, limit, state ?: &own);
  if (length < 0)
    return length;
  if (wide)
    *wide = c;
  return length == 1 ? c != 0 : length;
}

size_t mbrlen(const char *text, size_t limit, mbstate_t *state) {
  static mbstate_t own;
  return mbrtowc(NULL, text, limit, state ?: &own);
}

int mbtowc(wchar_t *wide, const char *text, size_t limit) {
  static mbstate_t own;
  if (!text) {
    own.__count = 0;
    return 0;
  }
  if (!limit && !*text) {
    if (wide)
      *wide = L'\0';
    return 0;
  }
  int length = mbrtowc(wide, text, limit, &own);
  return length < 0 ? -1 : length;
}

int mblen(const char *text, size_t limit) {
  if (!text || (!limit && !*text))
    return 0;
  int length = mbrtowc(NULL, text, limit, &(mbstate_t){0});
  return length < 0 ? -1 : length;
}

size_t wcrtomb(char *text, wchar_t wide, mbstate_t *state) {
  if (state && (!text || is_surely_zero(wide)))
    state->__count = 0;
  return text ? encode(text, wide) : 1;
}

int wctomb(char *text, wchar_t wide) { return text ? encode(text, wide) : 0; }
wint_t btowc(int byte) { return (unsigned)byte < 0x80 ? (wint_t)byte : WEOF; }
int wctob(wint_t wide) { return wide < 0x80 ? (int)wide : EOF; }

size_t mbsnrtowcs(wchar_t *wide, const char **text, size_t size, size_t limit, mbstate_t *state) {
  static mbstate_t own;
  mbstate_t scratch = *(state = state ?: &own);
  const char *cursor = *text;
  size_t count = 0;
  for (; size && (!wide || count < limit); count++) {
    unsigned c;
    int length = decode(&c, cursor, size, wide ? state : &scratch);
    if (length < 0) {
      cursor += length == INCOMPLETE ? size : 0;
      count = length == INCOMPLETE ? count : (size_t)-1;
      break;
    }
    if (wide)
      wide[count] = c;
    if (length == 1 && fork_on(!c)) {
      cursor = NULL;
      break;
    }
    cursor += length;
    size -= length;
  }
  if (wide)
    *text = cursor;
  return count;
}

size_t mbsrtowcs(wchar_t *wide, const char **text, size_t limit, mbstate_t *state) {
  static mbstate_t own;
  const char *start = *text;
  size_t count = mbsnrtowcs(wide, text, SIZE_MAX, limit, state ?: &own);
  /* glibc converts `limit` bytes at a time, and does not go back to the start of a character. */
  if (count == (size_t)-1 && wide && is_utf8() &&
      (size_t)(*text - start) + LONGEST_CHARACTER > limit + 1)
    __klee_approximate("where mbsrtowcs stops in an illegal sequence near its limit");
  return count;
}

size_t mbstowcs(wchar_t *wide, const char *text, size_t limit) {
  return mbsnrtowcs(wide, &text, SIZE_MAX, limit, &(mbstate_t){0});
}

size_t wcsnrtombs(char *text, const wchar_t **wide, size_t count, size_t limit, mbstate_t *) {
  const wchar_t *cursor = *wide;
  size_t total = 0;
  for (; count && (!text || total < limit); count--, cursor++) {
    char bytes[LONGEST_CHARACTER];
    int length = encode(bytes, *cursor);
    if (length == ILLEGAL) {
      total = -1;
      break;
    }
    if (text && (size_t)length > limit - total)
      break;
    if (text)
      memcpy(text + total, bytes, length);
    if (length == 1 && fork_on(!*cursor)) {
      cursor = NULL;
      break;
    }
    total += length;
  }
  if (text)
    *wide = cursor;
  return total;
}

size_t wcsrtombs(char *text, const wchar_t **wide, size_t limit, mbstate_t *state) {
  return wcsnrtombs(text, wide, SIZE_MAX, limit, state);
}

size_t wcstombs(char *text, const wchar_t *wide, size_t limit) {
  return wcsrtombs(text, &wide, limit, NULL);
}

size_t mbrtoc32(char32_t *c, const char *text, size_t limit, mbstate_t *state) {
  static mbstate_t own;
  return mbrtowc((wchar_t *)c, text, limit, state ?: &own);
}

size_t c32rtomb(char *text, char32_t c, mbstate_t *state) { return wcrtomb(text, c, state); }

size_t mbrtoc16(char16_t *unit, const char *text, size_t limit, mbstate_t *state) {
  static mbstate_t own;
  state = state ?: &own;
  char16_t unwanted;
  unit = unit && text ? unit : &unwanted;
  if (state->__count == HAS_SURROGATE) {
    state->__count = 0;
    *unit = state->__value.__wch;
    return -3;
  }
  wchar_t c = 0;
  size_t length = mbrtowc(&c, text, limit, state);
  if (length >= (size_t)INCOMPLETE)
    return length;
  *unit = c;
  if (fork_on(c > 0xffff)) {
    *unit = 0xd7c0 + (c >> 10);
    *state = (mbstate_t){HAS_SURROGATE, {0xdc00 | (c & 0x3ff)}};
  }
  return length;
}

size_t c16rtomb(char *text, char16_t unit, mbstate_t *state) {
  static mbstate_t own;
  state = state ?: &own;
  wchar_t c = unit;
  if (text && state->__count == HAS_SURROGATE) {
    state->__count = 0;
    wchar_t high = state->__value.__wch;
    c = IS_BETWEEN(unit, 0xdc00, 0xdfff) ? (high - 0xd7c0) << 10 | (unit & 0x3ff) : high;
  } else if (text && fork_on(IS_BETWEEN(unit, 0xd800, 0xdbff))) {
    *state = (mbstate_t){HAS_SURROGATE, {unit}};
    return 0;
  }
  return wcrtomb(text, c, state);
}
