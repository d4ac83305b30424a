/* Comparing wide strings. */
#include "encoding.h"
#include <stdint.h>
#include <wctype.h>

static int order(wchar_t left, wchar_t right) { return (left > right) - (left < right); }

int wcsncmp(const wchar_t *left, const wchar_t *right, size_t limit) {
  for (; limit; limit--, left++, right++)
    if ((*left != *right) | !*left)
      return order(*left, *right);
  return 0;
}

int wcscmp(const wchar_t *left, const wchar_t *right) { return wcsncmp(left, right, SIZE_MAX); }

int wmemcmp(const wchar_t *left, const wchar_t *right, size_t count) {
  for (; count; count--, left++, right++)
    if (*left != *right)
      return order(*left, *right);
  return 0;
}

int wcsncasecmp_l(const wchar_t *left, const wchar_t *right, size_t limit, locale_t locale) {
  for (; limit; limit--, left++, right++) {
    int difference = towlower_l(*left, locale) - towlower_l(*right, locale);
    if ((difference != 0) | !*left)
      return difference;
  }
  return 0;
}

int wcscasecmp_l(const wchar_t *left, const wchar_t *right, locale_t locale) {
  return wcsncasecmp_l(left, right, SIZE_MAX, locale);
}

int wcsncasecmp(const wchar_t *left, const wchar_t *right, size_t limit) {
  return wcsncasecmp_l(left, right, limit, __klee_current_locale());
}

int wcscasecmp(const wchar_t *left, const wchar_t *right) {
  return wcsncasecmp(left, right, SIZE_MAX);
}
