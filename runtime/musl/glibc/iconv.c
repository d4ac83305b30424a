/* Converting text between character sets, a character at a time. */
#include "approximate.h"
#include "charset.h"
#include <errno.h>
#include <iconv.h>
#include <langinfo.h>
#include <string.h>

enum { BYTE_ORDER_MARK = 0xfeff, LONGEST_NAME = 80 };

struct converter {
  struct charset from, to;
  bool skips_errors, transliterates;
  /* Whether a byte order mark is still to be read, or written. */
  bool expects_mark, owes_mark;
  /* Whether the call that looked for a mark converted nothing. glibc may then look again. */
  bool had_false_start;
};

/* Reads "NAME//OPTION,OPTION". Only the options of the target count. */
static struct charset read_name(const char *text, struct converter *options) {
  char name[LONGEST_NAME + 1];
  size_t length = 0;
  bool is_plain = true;
  for (; text[length] && length < LONGEST_NAME; length++) {
    char c = name[length] = TO_UPPER(text[length]);
    is_plain &= IS_ALNUM(c) | IS_BETWEEN(c, ',', ':') | (c == '_');
  }
  name[length] = '\0';
  char *suffix = strstr(name, "//") ?: name + length;
  length = suffix - name;
  for (char *rest, *option = strtok_r(suffix, "/,", &rest); option;
       option = strtok_r(NULL, "/,", &rest)) {
    options->skips_errors |= !strcmp(option, "IGNORE");
    options->transliterates |= !strcmp(option, "TRANSLIT");
  }
  const char *known = length ? name : nl_langinfo(CODESET);
  struct charset charset = __klee_charset_named(known, length ?: strlen(known));
  /* glibc finds some names after it has dropped odd characters from them. */
  if (charset.kind == UNKNOWN &&
      (!is_plain || memchr(name, '/', length) || memchr(name, ',', length)))
    charset.kind = NOT_MODELLED;
  return charset;
}

static void reset(struct converter *converter) {
  converter->expects_mark = converter->from.is_marked;
  converter->had_false_start = false;
  converter->owes_mark = converter->to.is_marked;
}

iconv_t iconv_open(const char *to, const char *from) {
  struct converter wanted = {.from = read_name(from, &(struct converter){0})};
  wanted.to = read_name(to, &wanted);
  bool is_known = wanted.from.kind != UNKNOWN && wanted.to.kind != UNKNOWN;
  bool is_modelled = wanted.from.kind != NOT_MODELLED && wanted.to.kind != NOT_MODELLED;
  if (is_known && !is_modelled)
    __klee_approximate("character sets other than Unicode's and those that add bytes to ASCII");
  if (!is_known || !is_modelled || (wanted.from.is_internal && wanted.to.is_internal)) {
    errno = EINVAL;
    return (iconv_t)-1;
  }
  reset(&wanted);
  struct converter *converter = malloc(sizeof wanted);
  return converter ? memcpy(converter, &wanted, sizeof wanted) : (iconv_t)-1;
}

int iconv_close(iconv_t converter) {
  if (converter == (iconv_t)-1) {
    errno = EBADF;
    return -1;
  }
  free(converter);
  return 0;
}

struct span {
  char **bytes;
  size_t *size;
};

static void advance(struct span span, size_t count) {
  *span.bytes += count;
  *span.size -= count;
}

static bool put(struct span out, const char *bytes, size_t count) {
  if (count > *out.size)
    return false;
  memcpy(*out.bytes, bytes, count);
  advance(out, count);
  return true;
}

static void read_mark(struct converter *converter, struct span in) {
  size_t unit = unit_of(&converter->from);
  if (*in.size < unit)
    return;
  converter->expects_mark = false;
  for (int is_big_endian = 0; is_big_endian < 2; is_big_endian++) {
    struct charset order = {converter->from.kind, is_big_endian};
    char mark[LONGEST_CHARACTER];
    __klee_charset_encode(&order, mark, BYTE_ORDER_MARK);
    if (fork_on(!memcmp(*in.bytes, mark, unit))) {
      converter->from.is_big_endian |= is_big_endian;
      advance(in, unit);
      return;
    }
  }
}

/* False if one is due and does not fit. */
static bool write_mark(struct converter *converter, struct span out) {
  char mark[LONGEST_CHARACTER];
  if (converter->owes_mark)
    converter->owes_mark =
        !put(out, mark, __klee_charset_encode(&converter->to, mark, BYTE_ORDER_MARK));
  return !converter->owes_mark;
}

/* The length of the illegal input that //IGNORE skips at once. */
static size_t illegal_length(const struct converter *converter, struct span in) {
  if (converter->from.kind == UCS_2 || converter->from.kind == UCS_4 ||
      (converter->from.kind == UTF_8 && *in.size > 1 && ((*in.bytes)[1] & 0xc0) == 0x80))
    __klee_approximate("how iconv skips an illegal sequence of several bytes");
  return unit_of(&converter->from);
}

/* Returns an error number, or zero. */
static int convert_character(struct converter *converter, struct span in, struct span out,
                             bool *has_skipped) {
  const struct charset *from = &converter->from, *to = &converter->to;
  bool is_full = *out.size < unit_of(to);
  /* In one step, glibc misses room before it misses input, for UCS-4LE even part of a unit. */
  if (is_full && to->is_internal &&
      (*in.size >= unit_of(from) || (from->kind == UCS_4 && !from->is_big_endian)))
    return E2BIG;
  unsigned c;
  int taken = __klee_charset_decode(from, &c, *in.bytes, *in.size);
  if (taken == INCOMPLETE)
    return EINVAL;
  if (taken == ILLEGAL) {
    if (!converter->skips_errors)
      return EILSEQ;
    advance(in, illegal_length(converter, in));
    *has_skipped = true;
    return 0;
  }

  if (!write_mark(converter, out) || *out.size < unit_of(to))
    return E2BIG;
  char bytes[LONGEST_CHARACTER];
  int length = __klee_charset_encode(to, bytes, c);
  if (length == ILLEGAL && !fork_on(is_tag(c))) {
    if (converter->transliterates)
      __klee_approximate("transliteration");
    else if (!converter->skips_errors)
      return EILSEQ;
    if (converter->transliterates)
      length = __klee_charset_encode(to, bytes, '?');
    else
      *has_skipped = true;
  }
  if (length != ILLEGAL && !put(out, bytes, length))
    return E2BIG;
  advance(in, taken);
  return 0;
}

size_t iconv(iconv_t descriptor, char **input, size_t *input_size, char **output, size_t *room) {
  if (descriptor == (iconv_t)-1) {
    errno = EBADF;
    return -1;
  }
  struct converter *converter = descriptor;
  if (!input || !*input) {
    reset(converter);
    return 0;
  }
  struct span in = {input, input_size}, out = {output, room};
  if (converter->had_false_start)
    __klee_approximate("a byte order mark after a call of iconv that converted nothing");
  bool is_start = converter->expects_mark;
  if (is_start)
    read_mark(converter, in);
  const char *first = *input;
  bool has_skipped = false;
  /* In one step, the mark comes before any input is looked at. */
  int error = converter->from.is_internal && !write_mark(converter, out) ? E2BIG : 0;
  while (!error && *input_size)
    error = convert_character(converter, in, out, &has_skipped);
  converter->had_false_start = is_start && !converter->expects_mark && error && *input == first;
  if (has_skipped && error)
    __klee_approximate("where iconv stops after it has skipped an error");
  if (!error && !has_skipped)
    return 0;
  errno = error ?: EILSEQ;
  return -1;
}
