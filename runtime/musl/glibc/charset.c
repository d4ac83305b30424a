/* Unicode's encodings, and the host's sets of single bytes (see host_charsets.c). */
#include "charset.h"
#include "host_charsets.h"
#include <string.h>

static const struct {
  char name[14];
  struct charset charset;
} encodings[] = {
    {"UTF-8", {UTF_8}},
    {"UTF8", {UTF_8}},
    {"UTF-16", {UTF_16, .is_marked = true}},
    {"UTF16", {UTF_16, .is_marked = true}},
    {"UTF-16LE", {UTF_16}},
    {"UTF16LE", {UTF_16}},
    {"UTF-16BE", {UTF_16, true}},
    {"UTF16BE", {UTF_16, true}},
    {"UTF-32", {UTF_32, .is_marked = true}},
    {"UTF32", {UTF_32, .is_marked = true}},
    {"UTF-32LE", {UTF_32}},
    {"UTF32LE", {UTF_32}},
    {"UTF-32BE", {UTF_32, true}},
    {"UTF32BE", {UTF_32, true}},
    {"UCS-2", {UCS_2}},
    {"UCS2", {UCS_2}},
    {"UCS-2LE", {UCS_2}},
    {"UNICODELITTLE", {UCS_2}},
    {"UCS-2BE", {UCS_2, true}},
    {"UNICODEBIG", {UCS_2, true}},
    {"UCS-4", {UCS_4, true}},
    {"UCS4", {UCS_4, true}},
    {"UCS-4BE", {UCS_4, true}},
    {"UCS-4LE", {UCS_4}},
    {"WCHAR_T", {UCS_4, .is_internal = true}},
};

struct charset __klee_charset_named(const char *name, size_t length) {
  static const char names[] = CHARSET_NAMES;
  static const unsigned short tables[] = {CHARSET_TABLES};
  for (size_t index = 0; index < sizeof encodings / sizeof *encodings; index++)
    if (length < sizeof encodings->name && !encodings[index].name[length] &&
        !memcmp(encodings[index].name, name, length))
      return encodings[index].charset;
  for (const char *entry = names; *entry; entry += *entry + 2)
    if ((size_t)*entry == length && !memcmp(entry + 1, name, length)) {
      unsigned char table = entry[length + 1];
      return table == NO_TABLE ? (struct charset){NOT_MODELLED}
                               : (struct charset){SINGLE_BYTES, .table = tables + 128 * table};
    }
  return (struct charset){UNKNOWN};
}

static unsigned load(const struct charset *charset, const char *text) {
  size_t size = unit_of(charset);
  unsigned unit = 0;
  for (size_t index = 0; index < size; index++)
    unit = unit << 8 | (text[charset->is_big_endian ? index : size - 1 - index] & 0xff);
  return unit;
}

static int store(const struct charset *charset, char *text, unsigned unit) {
  size_t size = unit_of(charset);
  for (size_t index = 0; index < size; index++, unit >>= 8)
    text[charset->is_big_endian ? size - 1 - index : index] = unit;
  return size;
}

static bool is_scalar_value(unsigned c) { return (c < 0x110000) & !is_surrogate(c); }

int __klee_charset_decode(const struct charset *charset, unsigned *c, const char *text,
                          size_t limit) {
  if (charset->kind == UTF_8)
    return __klee_decode_utf8(c, text, limit, &(mbstate_t){0});
  if (limit < unit_of(charset))
    return INCOMPLETE;
  unsigned unit = *c = load(charset, text);
  switch (charset->kind) {
  case SINGLE_BYTES:;
    unsigned high = charset->table[unit & 0x7f];
    *c = unit < 0x80 ? unit : high;
    return fork_on((unit < 0x80) | (high != 0)) ? 1 : ILLEGAL;
  case UCS_4:
    return charset->is_internal || fork_on((int)unit >= 0) ? 4 : ILLEGAL;
  case UTF_32:
    return fork_on(is_scalar_value(unit)) ? 4 : ILLEGAL;
  default:
    if (!fork_on(is_surrogate(unit)))
      return 2;
    if (charset->kind == UCS_2 || fork_on(unit >= 0xdc00))
      return ILLEGAL;
    if (limit < 4)
      return INCOMPLETE;
    unsigned low = load(charset, text + 2);
    *c = (unit - 0xd7c0) << 10 | (low & 0x3ff);
    return fork_on(IS_BETWEEN(low, 0xdc00, 0xdfff)) ? 4 : ILLEGAL;
  }
}

static int encode_byte(const unsigned short *table, char *text, unsigned c) {
  unsigned byte = c < 0x80 ? c : 0;
  if (!is_surely_zero(c >= 0x80))
    for (int index = 0; index < 128; index++)
      if (table[index])
        byte |= (c == table[index]) * (128 + index);
  *text = byte;
  return fork_on((byte != 0) | (c == 0)) ? 1 : ILLEGAL;
}

int __klee_charset_encode(const struct charset *charset, char *text, unsigned c) {
  switch (charset->kind) {
  case SINGLE_BYTES:
    return encode_byte(charset->table, text, c);
  case UTF_8:
    return __klee_encode_utf8(text, c);
  case UCS_4:
    return store(charset, text, c);
  default:
    if (!fork_on(is_scalar_value(c)))
      return ILLEGAL;
    if (charset->kind == UTF_32 || fork_on(c <= 0xffff))
      return store(charset, text, c);
    if (charset->kind == UCS_2)
      return ILLEGAL;
    store(charset, text, 0xd7c0 + (c >> 10));
    return 2 + store(charset, text + 2, 0xdc00 | (c & 0x3ff));
  }
}
