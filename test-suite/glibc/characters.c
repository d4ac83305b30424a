/* The classes and cases of narrow and wide characters. */
#define __NO_CTYPE
#include "case.h"
#include <ctype.h>
#include <wctype.h>

#define EACH_CLASS(DO)                                                                             \
  DO(alnum) DO(alpha) DO(blank) DO(cntrl) DO(digit) DO(graph)                                      \
  DO(lower) DO(print) DO(punct) DO(space) DO(upper) DO(xdigit)

static unsigned digest;
static void add(unsigned value) { digest = 31 * digest + value; }

static void narrow(int c) {
#define NARROW(name) add(is##name(c)), add(is##name##_l(c, locale));
  EACH_CLASS(NARROW)
  SAY("%d %x %d %d %d %d", c, digest, tolower(c), toupper(c), isascii(c), toascii(c));
  SAY("%d %d %d %d %d", tolower_l(c, locale), toupper_l(c, locale), (*__ctype_b_loc())[c],
      (*__ctype_tolower_loc())[c], (*__ctype_toupper_loc())[c]);
  digest = 0;
}

static void add_wide(wint_t c) {
#define WIDE(name) add(isw##name(c));
  EACH_CLASS(WIDE)
  add(towlower(c)), add(towupper(c)), add(wcwidth(c));
}

static void wide(wint_t c) {
  SAY("%x %d %x %x %d", c, wcwidth(c), towlower(c), towupper(c), iswalpha(c));
  add_wide(c);
#define WIDE_IN_LOCALE(name) add(isw##name##_l(c, locale));
  EACH_CLASS(WIDE_IN_LOCALE)
  SAY("%x %x %x", digest, towlower_l(c, locale), towupper_l(c, locale));
  digest = 0;
}

static wint_t any_character(void) {
  return below(20) ? below(ONE_OF(0x80, 0x250, 0x2200, 0x20000, 0x120000)) : any_integer();
}

static void by_name(wint_t c) {
#define NAME(name) #name,
  static const char *const classes[] = {EACH_CLASS(NAME) "", "Alpha", "alphas", "combining"};
  static const char *const mappings[] = {"tolower", "toupper", "upper", "totitle"};
  const char *class = PICK(classes), *mapping = PICK(mappings);
  SAY("%x %s %d %d", c, class, !wctype(class), iswctype(c, wctype(class)));
  NUMBER(iswctype_l(c, wctype_l(class, locale), locale));
  SAY("%s %d %x", mapping, !wctrans(mapping), towctrans(c, wctrans(mapping)));
  NUMBER(towctrans_l(c, wctrans_l(mapping, locale), locale));
}

static void run_in_locale(void) {
  for (int c = -128; c < 256; c++)
    CASE("ctype", narrow(c));
  for (wint_t c = -1; c != 0x100; c++)
    CASE("wctype", wide(c));
  REPEAT(300) {
    CASE("wctype", wide(any_character()));
    CASE("iswctype", by_name(any_character()));
  }
  REPEAT(30) {
    wchar_t text[] = {any_character(), below(0x3100), below(0x100), 0};
    CASE("wcswidth", say_wide(text, 4), NUMBER(wcswidth(text, below(5))));
  }
  /* A run at a large scale goes through all of Unicode. */
  for (wint_t page = 0; scale >= 100 && MB_CUR_MAX > 1 && page < 0x110000; page += 256) {
    for (wint_t c = page; c < page + 256; c++)
      add_wide(c);
    CASE("page", SAY("%x %x", page, digest));
    digest = 0;
  }
}

static void run(void) { in_each_locale(run_in_locale); }
