/* Decoding and encoding one character of UTF-8, with a path for each length. */
#include "encoding.h"

/* The first character that needs more than `length` bytes. */
static unsigned end_of_length(int length) { return length == 1 ? 0x80 : 2u << 5 * length; }

int __klee_decode_utf8(unsigned *c, const char *text, size_t limit, mbstate_t *state) {
  int length = state->__count >> 8, missing = state->__count & 0xff;
  size_t taken = 0;
  unsigned bits = missing ? state->__value.__wch : 0;
  if (!missing) {
    if (!limit)
      return INCOMPLETE;
    unsigned char lead = text[taken++];
    if (fork_on(lead < 0x80)) {
      *c = lead;
      return 1;
    }
    if (fork_on(!IS_BETWEEN(lead, 0xc2, 0xfd)))
      return ILLEGAL;
    for (length = 2; fork_on(lead & 0x80 >> length);)
      length++;
    bits = lead & 0x7f >> length;
    missing = length - 1;
  }
  for (; missing && taken < limit; missing--, taken++) {
    if (fork_on((text[taken] & 0xc0) != 0x80))
      return ILLEGAL;
    bits = bits << 6 | (text[taken] & 0x3f);
  }
  if (missing) {
    *state = (mbstate_t){length << 8 | missing, {bits}};
    return INCOMPLETE;
  }
  if (fork_on((bits < end_of_length(length - 1)) | is_surrogate(bits)))
    return ILLEGAL;
  state->__count = 0;
  *c = bits;
  return taken;
}

int __klee_encode_utf8(char *text, unsigned c) {
  if (fork_on(c < 0x80)) {
    *text = c;
    return 1;
  }
  if (fork_on((c >= end_of_length(LONGEST_CHARACTER)) | is_surrogate(c)))
    return ILLEGAL;
  int length = 2;
  while (fork_on(c >= end_of_length(length)))
    length++;
  for (int index = length - 1; index; index--, c >>= 6)
    text[index] = 0x80 | (c & 0x3f);
  *text = 0xff00 >> length | c;
  return length;
}
