/* Comparing strings. */
#include "compare.h"
#include <string.h>

int strncmp(const char *left, const char *right, size_t limit) {
  return compare((const void *)left, (const void *)right, limit, COMPARE_STRINGS);
}

int strcmp(const char *left, const char *right) { return strncmp(left, right, SIZE_MAX); }

/* Every locale that the libraries know collates by byte value. */
int strcoll(const char *left, const char *right) { return strncmp(left, right, SIZE_MAX); }

int strncasecmp(const char *left, const char *right, size_t limit) {
  return compare((const void *)left, (const void *)right, limit, COMPARE_STRINGS_IGNORING_CASE);
}

int strcasecmp(const char *left, const char *right) { return strncasecmp(left, right, SIZE_MAX); }
