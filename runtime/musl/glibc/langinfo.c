/* What a locale says of dates, numbers, money and answers. C and C.UTF-8 say the same. */
#include "approximate.h"
#include "encoding.h"
#include "texts.h"
#include <langinfo.h>

TEXT_TABLE(time_text, TIME)
TEXT_TABLE(money_text, MONEY)
TEXT_TABLE(number_text, NUMBER)
TEXT_TABLE(answer_text, ANSWER)

/* The wide form of a text of LC_TIME, all of which are ASCII. */
static char *wide_time_text(int index) {
  static wchar_t texts[T_FMT_AMPM - ABDAY_1 + 1][sizeof "%a %b %e %H:%M:%S %Y"];
  const char *text = time_text(index);
  for (size_t at = 0; text[at]; at++)
    texts[index][at] = text[at];
  return (char *)texts[index];
}

static char *text_of(nl_item item, locale_t locale) {
  int category = _NL_ITEM_CATEGORY(item), index = _NL_ITEM_INDEX(item);
  if (item == CODESET)
    return is_utf8_in(locale) ? "UTF-8" : "ANSI_X3.4-1968";
  if ((unsigned)category > LC_IDENTIFICATION || category == LC_ALL)
    return "";
  if (item == _NL_LOCALE_NAME(category))
    return __klee_locale_name(locale, category);
  if (item == _DATE_FMT)
    return "%a %b %e %H:%M:%S %Z %Y";
  if (IS_BETWEEN(item, ALTMON_1, ALTMON_12))
    return time_text(MON_1 - ABDAY_1 + item - ALTMON_1);
  if (IS_BETWEEN(item, _NL_ABALTMON_1, _NL_ABALTMON_12))
    return time_text(ABMON_1 - ABDAY_1 + item - _NL_ABALTMON_1);
  if (IS_BETWEEN(item, _NL_WABDAY_1, _NL_WT_FMT_AMPM))
    return wide_time_text(item - _NL_WABDAY_1);
  if (item == _NL_WERA_D_FMT || item == _NL_WERA_D_T_FMT || item == _NL_WERA_T_FMT)
    return (char *)L"";
  switch (category) {
  case LC_TIME:
    return time_text(index);
  case LC_MONETARY:
    return money_text(index);
  case LC_NUMERIC:
    return number_text(index);
  case LC_MESSAGES:
    return answer_text(index);
  default:
    return NULL;
  }
}

char *nl_langinfo_l(nl_item item, locale_t locale) {
  /* These are characters in place of pointers. libstdc++ reads them. */
  if (item == _NL_NUMERIC_DECIMAL_POINT_WC)
    return (char *)L'.';
  if (item == _NL_NUMERIC_THOUSANDS_SEP_WC || item == _NL_MONETARY_DECIMAL_POINT_WC ||
      item == _NL_MONETARY_THOUSANDS_SEP_WC)
    return NULL;
  char *text = text_of(item, locale);
  if (!text)
    __klee_approximate("the items of nl_langinfo that are internal to glibc");
  return text ?: "";
}

char *nl_langinfo(nl_item item) { return nl_langinfo_l(item, __klee_current_locale()); }
