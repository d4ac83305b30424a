/* Shell patterns, with GNU's flags. */
#include "approximate.h"
#include "encoding.h"
#include <fnmatch.h>
#include <string.h>
#include <wctype.h>

struct matcher {
  int flags;
  /* Whether characters are UTF-8, and not bytes. */
  bool is_multibyte;
  const char *whole_text;
};

struct range {
  const char *start, *end;
};

static bool is_empty(struct range range) { return range.start == range.end; }

static bool skip(struct range *range, char wanted) {
  bool is_there = !is_empty(*range) && fork_on(*range->start == wanted);
  range->start += is_there;
  return is_there;
}

static unsigned take(const struct matcher *matcher, struct range *range) {
  unsigned c = *range->start & 0xff;
  range->start +=
      matcher->is_multibyte
          ? __klee_decode_utf8(&c, range->start, range->end - range->start, &(mbstate_t){0})
          : 1;
  return c;
}

static unsigned folded(const struct matcher *matcher, unsigned c) {
  if (!(matcher->flags & FNM_CASEFOLD))
    return c;
  return matcher->is_multibyte ? towlower(c) : TO_LOWER(c);
}

/* Whether the text starts with a period that only a period matches. */
static bool is_hidden(const struct matcher *matcher, struct range text) {
  return matcher->flags & FNM_PERIOD && !is_empty(text) && *text.start == '.' &&
         (text.start == matcher->whole_text ||
          (matcher->flags & FNM_PATHNAME && text.start[-1] == '/'));
}

static bool starts_with_separator(const struct matcher *matcher, struct range text) {
  return matcher->flags & FNM_PATHNAME && *text.start == '/';
}

/* Whether a wildcard can take the first character. */
static bool is_open(const struct matcher *matcher, struct range text) {
  return !is_empty(text) && !starts_with_separator(matcher, text) && !is_hidden(matcher, text);
}

enum membership { OUTSIDE, INSIDE, UNCLOSED, MALFORMED };

/* Reads "[:name:]" and gives its length, or zero if the pattern starts otherwise. */
static size_t read_class(struct range pattern, wctype_t *class) {
  char name[16];
  size_t length = 0;
  const char *start = pattern.start;
  if (!skip(&pattern, '[') || !skip(&pattern, ':'))
    return 0;
  while (!is_empty(pattern) && IS_BETWEEN(*pattern.start, 'a', 'y') && length < sizeof name - 1)
    name[length++] = *pattern.start++;
  name[length] = '\0';
  if (!skip(&pattern, ':') || !skip(&pattern, ']')) {
    __klee_approximate("a malformed class in a shell pattern");
    return 0;
  }
  *class = wctype(name);
  return pattern.start - start;
}

static bool read_member(const struct matcher *matcher, struct range *pattern, unsigned *c) {
  if (!(matcher->flags & FNM_NOESCAPE) && skip(pattern, '\\')) {
    if (is_empty(*pattern))
      return false;
  } else if (pattern->end - pattern->start > 1 && *pattern->start == '[' &&
             ((pattern->start[1] == '.') | (pattern->start[1] == '=') |
              (pattern->start[1] == ':'))) {
    __klee_approximate("collating symbols and equivalence classes in a shell pattern");
  }
  *c = folded(matcher, take(matcher, pattern));
  return true;
}

/* The pattern starts after a '[', and is moved past the ']'. */
static enum membership find_in_set(const struct matcher *matcher, struct range *pattern,
                                   unsigned c) {
  bool is_negated = skip(pattern, '!') || skip(pattern, '^'), is_found = false;
  unsigned wanted = folded(matcher, c);
  do {
    wctype_t class;
    size_t length = read_class(*pattern, &class);
    pattern->start += length;
    if (length) {
      if (!class && !is_found)
        return MALFORMED;
      is_found |= iswctype(matcher->is_multibyte ? c : btowc(c), class);
      continue;
    }
    if (is_empty(*pattern))
      return UNCLOSED;
    unsigned first, last;
    if (!read_member(matcher, pattern, &first))
      return MALFORMED;
    last = first;
    struct range rest = *pattern;
    if (skip(&rest, '-') && (is_empty(rest) || *rest.start != ']')) {
      if (is_empty(rest) || !read_member(matcher, &rest, &last)) {
        __klee_approximate("a shell pattern that ends inside a range");
        return MALFORMED;
      }
      *pattern = rest;
    }
    if (matcher->is_multibyte && first != last && fork_on((first | last | wanted) > 0x7f))
      __klee_approximate("the order of other characters than ASCII in a shell pattern");
    is_found |= (first <= wanted) & (wanted <= last);
  } while (!skip(pattern, ']'));
  return fork_on(is_found != is_negated) ? INSIDE : OUTSIDE;
}

static bool matches(const struct matcher *matcher, struct range pattern, struct range text);

static bool starts_group(const struct matcher *matcher, struct range pattern) {
  return matcher->flags & FNM_EXTMATCH && pattern.end - pattern.start > 1 &&
         pattern.start[1] == '(' && strchr("?*+@!", *pattern.start);
}

/* Where the alternative that the pattern starts with ends, at a '|' or a ')', or null. */
static const char *end_of_alternative(const struct matcher *matcher, struct range pattern) {
  for (int depth = 0; !is_empty(pattern); pattern.start++)
    if (starts_group(matcher, pattern))
      depth++, pattern.start++;
    else if ((*pattern.start == ')' && !depth--) || (*pattern.start == '|' && !depth))
      return pattern.start;
  return NULL;
}

static bool matches_alternative(const struct matcher *matcher, struct range list,
                                struct range text) {
  for (const char *end; !is_empty(list); list.start = end + 1)
    if (matches(matcher, (struct range){list.start, end = end_of_alternative(matcher, list)}, text))
      return true;
  return false;
}

/* `list` holds the alternatives and their ')'. `kind` is the character before the '('. */
static bool matches_group(const struct matcher *matcher, char kind, struct range list,
                          struct range rest, struct range text) {
  if ((kind == '?' || kind == '*') && matches(matcher, rest, text))
    return true;
  for (struct range tail = text;; take(matcher, &tail)) {
    if (matches_alternative(matcher, list, (struct range){text.start, tail.start}) !=
            (kind == '!') &&
        (matches(matcher, rest, tail) ||
         ((kind == '*' || kind == '+') && tail.start != text.start &&
          matches_group(matcher, '+', list, rest, tail))))
      return true;
    if (is_empty(tail))
      return false;
  }
}

/* The pattern starts after a '*'. */
static bool matches_star(const struct matcher *matcher, struct range pattern, struct range text) {
  if (is_hidden(matcher, text))
    return false;
  while (!starts_group(matcher, pattern) && skip(&pattern, '*'))
    continue;
  if (starts_group(matcher, pattern) ||
      (matcher->flags & FNM_EXTMATCH && strstr(pattern.start, "(")))
    __klee_approximate("a star before a group in an extended shell pattern");
  if (matcher->flags & FNM_PERIOD && !is_empty(pattern) && *pattern.start == '?')
    __klee_approximate("a period after \"*?\" in a shell pattern");
  if (matcher->flags & FNM_PATHNAME && !(matcher->flags & FNM_NOESCAPE) &&
      strstr(pattern.start, "\\/"))
    __klee_approximate("an escaped slash after a star in a shell pattern");
  if (is_empty(pattern) && !(matcher->flags & FNM_PATHNAME))
    return true;
  for (; !matches(matcher, pattern, text); take(matcher, &text))
    if (is_empty(text) || starts_with_separator(matcher, text))
      return false;
  return true;
}

static bool matches(const struct matcher *matcher, struct range pattern, struct range text) {
  while (!is_empty(pattern)) {
    if (starts_group(matcher, pattern)) {
      const char *end = pattern.start + 1;
      do
        end = end_of_alternative(matcher, (struct range){end + 1, pattern.end});
      while (end && *end == '|');
      if (!end || matcher->flags & (FNM_PERIOD | FNM_LEADING_DIR) ||
          memchr(pattern.start, '[', end - pattern.start))
        __klee_approximate("a group with a set, FNM_PERIOD or FNM_LEADING_DIR in a shell pattern");
      if (end)
        return matches_group(matcher, *pattern.start, (struct range){pattern.start + 2, end + 1},
                             (struct range){end + 1, pattern.end}, text);
    }
    if (skip(&pattern, '*'))
      return matches_star(matcher, pattern, text);
    if (skip(&pattern, '?')) {
      if (!is_open(matcher, text))
        return false;
      take(matcher, &text);
      continue;
    }
    struct range set = pattern, tail = text;
    if (skip(&set, '[')) {
      enum membership found =
          is_open(matcher, text) ? find_in_set(matcher, &set, take(matcher, &tail)) : OUTSIDE;
      if (found == INSIDE) {
        pattern = set, text = tail;
        continue;
      }
      if (found != UNCLOSED)
        return false;
    }
    if (!(matcher->flags & FNM_NOESCAPE) && skip(&pattern, '\\') && matcher->flags & FNM_PERIOD &&
        !is_empty(pattern) && *pattern.start == '/')
      __klee_approximate("a period after an escaped slash in a shell pattern");
    if (is_empty(pattern) || is_empty(text) ||
        folded(matcher, take(matcher, &pattern)) != folded(matcher, take(matcher, &text)))
      return false;
  }
  return is_empty(text) || (matcher->flags & FNM_LEADING_DIR && *text.start == '/');
}

/* Zero if it is all ASCII, one if it is other UTF-8, and negative if it is neither. */
static int breadth_of(struct range text) {
  int breadth = 0;
  for (int length; !is_empty(text); text.start += length) {
    length = __klee_decode_utf8(&(unsigned){0}, text.start, text.end - text.start, &(mbstate_t){0});
    if (length < 0)
      return -2;
    breadth |= length > 1;
  }
  return breadth;
}

int fnmatch(const char *whole_pattern, const char *whole_text, int flags) {
  struct range pattern = {whole_pattern, strchr(whole_pattern, '\0')};
  struct range text = {whole_text, strchr(whole_text, '\0')};
  /* What does not match as characters may still match as bytes. */
  if (is_utf8() && breadth_of(pattern) + breadth_of(text) > 0 &&
      matches(&(struct matcher){flags, true, whole_text}, pattern, text))
    return 0;
  return matches(&(struct matcher){flags, false, whole_text}, pattern, text) ? 0 : FNM_NOMATCH;
}
