/* The character classes of the C locale. `&` and `|` stand where `&&` and `||` would fork. */
#ifndef KLEE_LIBC_CHARACTERS_H
#define KLEE_LIBC_CHARACTERS_H

#define IS_BETWEEN(c, first, last) ((unsigned)(c) - (first) <= (unsigned)(last) - (first))

#define IS_UPPER(c) IS_BETWEEN(c, 'A', 'Z')
#define IS_LOWER(c) IS_BETWEEN(c, 'a', 'z')
#define IS_ALPHA(c) IS_LOWER((c) | 0x20)
#define IS_DIGIT(c) IS_BETWEEN(c, '0', '9')
#define IS_ALNUM(c) (IS_ALPHA(c) | IS_DIGIT(c))
#define IS_XDIGIT(c) (IS_DIGIT(c) | IS_BETWEEN((c) | 0x20, 'a', 'f'))
#define IS_SPACE(c) (((c) == ' ') | IS_BETWEEN(c, '\t', '\r'))
#define IS_BLANK(c) (((c) == ' ') | ((c) == '\t'))
#define IS_PRINT(c) IS_BETWEEN(c, ' ', '~')
#define IS_GRAPH(c) IS_BETWEEN(c, '!', '~')
#define IS_PUNCT(c) (IS_GRAPH(c) & !IS_ALNUM(c))
#define IS_CNTRL(c) (IS_BETWEEN(c, 0, 0x1f) | ((c) == 0x7f))

/* As in glibc, a negative char other than EOF maps to its unsigned twin. */
#define AS_UNSIGNED(c) ((c) + 256 * IS_BETWEEN(c, -128, -2))
#define TO_LOWER(c) ((c) + 0x20 * IS_UPPER(c))
#define TO_UPPER(c) ((c) - 0x20 * IS_LOWER(c))

/* Initialises a table for the values -128 to 255. */
#define EACH_4(ENTRY, c) ENTRY(c), ENTRY(c + 1), ENTRY(c + 2), ENTRY(c + 3)
#define EACH_16(ENTRY, c)                                                                          \
  EACH_4(ENTRY, c), EACH_4(ENTRY, c + 4), EACH_4(ENTRY, c + 8), EACH_4(ENTRY, c + 12)
#define EACH_64(ENTRY, c)                                                                          \
  EACH_16(ENTRY, c), EACH_16(ENTRY, c + 16), EACH_16(ENTRY, c + 32), EACH_16(ENTRY, c + 48)
#define EACH_CHARACTER(ENTRY)                                                                      \
  EACH_64(ENTRY, -128), EACH_64(ENTRY, -64), EACH_64(ENTRY, 0), EACH_64(ENTRY, 64),                \
      EACH_64(ENTRY, 128), EACH_64(ENTRY, 192)

/* The value of `c` as a digit in base 36; anything else gives 36. */
static inline unsigned digit_value(int c) {
  unsigned letter = (unsigned)(c | 0x20) - 'a' + 10;
  unsigned other = IS_ALPHA(c) ? letter : 36;
  return IS_DIGIT(c) ? (unsigned)c - '0' : other;
}

/* Decimal is the common case, and deserves the simplest condition. */
static inline int is_digit_in(int c, unsigned base) {
  return base <= 10 ? (unsigned)c - '0' < base : digit_value(c) < base;
}

#endif
