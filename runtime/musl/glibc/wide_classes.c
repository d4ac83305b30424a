/* The classes, cases and widths of wide characters, from the host's tables (see host_wide.c). None
 * forks: for a symbolic character the result is a term over the ranges that it can be in. */
#include "approximate.h"
#include "encoding.h"
#include "host_wide.h"
#include "posix/engine.h"
#include <ctype.h>
#include <string.h>
#include <wctype.h>

#define COUNT(array) (sizeof array / sizeof *array)

/* A bound above every value of `c` that the locale knows, as low as a few queries show. */
static unsigned bound_of(wint_t c, bool has_unicode) {
  static const unsigned bounds[] = {0x80, 0x100, 0x800, 0x10000};
  for (size_t index = 0; index < COUNT(bounds); index++)
    if (!has_unicode || !__klee_possible(IS_BETWEEN(c, bounds[index], WEOF - 1)))
      return bounds[index];
  return WEOF;
}

static bool is_in_set(wint_t c, const unsigned *edges, size_t count, bool has_unicode) {
  bool is_known = has_unicode | (c < 0x80);
  if (klee_is_symbolic(c)) {
    bool is_inside = false;
    unsigned bound = bound_of(c, has_unicode);
    for (size_t index = 0; index < count && edges[index] < bound; index += 2)
      is_inside |= c - edges[index] < edges[index + 1] - edges[index];
    return is_inside & is_known;
  }
  size_t passed = 0;
  while (passed < count) {
    size_t middle = (passed + count) / 2;
    if (edges[middle] <= c)
      passed = middle + 1;
    else
      count = middle;
  }
  return passed & is_known;
}

#define SET(name)                                                                                  \
  static bool is_##name(wint_t c, bool has_unicode) {                                              \
    static const unsigned edges[] = {SET_##name};                                                  \
    return is_in_set(c, edges, COUNT(edges), has_unicode);                                         \
  }

#define EACH_CLASS(DO)                                                                             \
  DO(alnum) DO(alpha) DO(blank) DO(cntrl) DO(digit) DO(graph)                                      \
  DO(lower) DO(print) DO(punct) DO(space) DO(upper) DO(xdigit)

/* For ASCII, each function but iswdigit gives the bit that its narrow twin does. */
static int result_for(wint_t c, int bit) { return ((c < 0x80) & (bit != _ISdigit)) ? bit : 1; }

#define CLASS(name)                                                                                \
  SET(name)                                                                                        \
  int isw##name(wint_t c) { return is_##name(c, is_utf8()) * result_for(c, _IS##name); }           \
  int isw##name##_l(wint_t c, locale_t locale) {                                                   \
    return is_##name(c, is_utf8_in(locale)) * result_for(c, _IS##name);                            \
  }

EACH_CLASS(CLASS)

/* A wctype_t is twice the class's position here, plus one if its locale has Unicode. */
#define CLASS_NAME(name) #name,
#define CLASS_TEST(name) is_##name,
static const char class_names[][7] = {"", EACH_CLASS(CLASS_NAME)};
static bool (*const class_tests[])(wint_t, bool) = {NULL, EACH_CLASS(CLASS_TEST)};

static wctype_t class_named(const char *name, bool has_unicode) {
  for (size_t index = 1; index < COUNT(class_names); index++)
    if (!strcmp(name, class_names[index]))
      return 2 * index + has_unicode;
  if (has_unicode && !strncmp(name, "combining", sizeof "combining" - 1))
    __klee_approximate("the classes of combining characters");
  return 0;
}

wctype_t wctype(const char *name) { return class_named(name, is_utf8()); }
wctype_t wctype_l(const char *name, locale_t in) { return class_named(name, is_utf8_in(in)); }
int iswctype(wint_t c, wctype_t class) { return class && class_tests[class / 2](c, class % 2); }
int iswctype_l(wint_t c, wctype_t class, locale_t) { return iswctype(c, class); }

SET(zero_width)
SET(single_width)
SET(double_width)

int wcwidth(wchar_t c) {
  bool has_unicode = is_utf8();
  if (!klee_is_symbolic(c) && IS_PRINT(c))
    return 1;
  return is_zero_width(c, has_unicode) + 2 * is_single_width(c, has_unicode) +
         3 * is_double_width(c, has_unicode) - 1;
}

int wcswidth(const wchar_t *text, size_t limit) {
  int total = 0;
  for (; limit && *text; limit--) {
    int width = wcwidth(*text++);
    if (width < 0)
      return -1;
    total += width;
  }
  return total;
}

/* Each run is its first character, the distance to its last, a mask of the offsets that it leaves
 * out, and how far its characters move. */
static wint_t map(wint_t c, const int (*runs)[4], size_t count, bool has_unicode) {
  unsigned bound = klee_is_symbolic(c) ? bound_of(c, has_unicode) : has_unicode ? c + 1 : 0x80;
  int distance = 0;
  for (size_t index = 0; index < count && (unsigned)runs[index][0] < bound; index++) {
    unsigned offset = c - runs[index][0];
    distance |=
        ((offset <= (unsigned)runs[index][1]) & !(offset & runs[index][2])) * runs[index][3];
  }
  return c + distance;
}

#define CASE(name)                                                                                 \
  static wint_t to_##name(wint_t c, bool has_unicode) {                                            \
    static const int runs[][4] = {MAP_##name};                                                     \
    return map(c, runs, COUNT(runs), has_unicode);                                                 \
  }                                                                                                \
  wint_t tow##name(wint_t c) { return to_##name(c, is_utf8()); }                                   \
  wint_t tow##name##_l(wint_t c, locale_t locale) { return to_##name(c, is_utf8_in(locale)); }

CASE(lower)
CASE(upper)

/* A wctrans_t points to one of these. */
enum { IS_UPPER_CASE = 1, HAS_UNICODE = 2 };
static const int mappings[] = {0, IS_UPPER_CASE, HAS_UNICODE, HAS_UNICODE | IS_UPPER_CASE};

static wctrans_t mapping_named(const char *name, bool has_unicode) {
  for (int is_upper = 0; is_upper < 2; is_upper++)
    if (!strcmp(name, is_upper ? "toupper" : "tolower"))
      return mappings + HAS_UNICODE * has_unicode + is_upper;
  if (has_unicode && !strcmp(name, "totitle"))
    __klee_approximate("title case");
  return NULL;
}

wctrans_t wctrans(const char *name) { return mapping_named(name, is_utf8()); }
wctrans_t wctrans_l(const char *name, locale_t in) { return mapping_named(name, is_utf8_in(in)); }

wint_t towctrans(wint_t c, wctrans_t mapping) {
  if (!mapping)
    return c;
  bool has_unicode = *mapping & HAS_UNICODE;
  return *mapping & IS_UPPER_CASE ? to_upper(c, has_unicode) : to_lower(c, has_unicode);
}

wint_t towctrans_l(wint_t c, wctrans_t mapping, locale_t) { return towctrans(c, mapping); }
