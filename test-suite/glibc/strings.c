/* <string.h>, its wide twins, and other functions on texts. */
#include "case.h"
#include <libgen.h>
#include <unistd.h>
#undef basename

char *basename(const char *path);

/* Older headers and libstdc++ use these names. */
typeof(rawmemchr) __rawmemchr;
typeof(strdup) __strdup;
typeof(strndup) __strndup;
typeof(strxfrm_l) __strxfrm_l;
typeof(wcscoll_l) __wcscoll_l;
typeof(wcsxfrm_l) __wcsxfrm_l;

#define LETTERS "a|a|b|A|B|ab|/|/|,|=|0|00|1|9|.|\xe9|\xea|\xef"

/* The size of a comparison's result depends on the processor, so only its sign counts. */
#define SIGN(call)                                                                                 \
  ({                                                                                               \
    int order = call;                                                                              \
    NUMBER((order > 0) - (order < 0));                                                             \
  })

/* `call` may write to `to`, which starts as a copy of `left`. */
#define WRITING(name, call)                                                                        \
  CASE(name, char *to = strcpy(room(), left); SHOW, call, say_bytes(to, 28))
#define COPY(name, ...) WRITING(#name, OFFSET(name(to, __VA_ARGS__), to))
#define SEARCH(name, ...) CASE(#name, SHOW, OFFSET(name(left, __VA_ARGS__), left))
#define MEASURE(name, ...) CASE(#name, SHOW, NUMBER(name(__VA_ARGS__)))
#define COMPARE(name, ...) CASE(#name, SHOW, SIGN(name(left, right, ##__VA_ARGS__)))

#if !__GLIBC_PREREQ(2, 38)
/* Older hosts lack these, so natively they are their definitions. */
size_t strlcpy(char *, const char *, size_t) __attribute__((weak));
size_t strlcat(char *, const char *, size_t) __attribute__((weak));
#endif

static size_t copy_within(char *to, const char *from, size_t size) {
  return strlcpy ? strlcpy(to, from, size) : (size_t)snprintf(to, size, "%s", from);
}

static size_t append_within(char *to, const char *from, size_t size) {
  size_t length = strnlen(to, size);
  return strlcat ? strlcat(to, from, size) : length + copy_within(to + length, from, size - length);
}

static void narrow(void) {
  const char *left = joined(LETTERS, 6), *right = below(4) ? joined(LETTERS, 3) : left;
  size_t count = below(9);
  int c = ONE_OF('a', 'b', '/', 0, 0xe9, -23, 0x161);
#define SHOW say_text(left), say_text(right), SAY("%zu %d", count, c)
  COPY(strcpy, right);
  COPY(stpcpy, right);
  COPY(strcat, right);
  COPY(strncpy, right, count);
  COPY(stpncpy, right, count);
  COPY(strncat, right, count);
  COPY(mempcpy, right, count);
  COPY(memccpy, right, c, count);
  WRITING("strlcpy", NUMBER(copy_within(to, right, count)));
  WRITING("strlcat", NUMBER(append_within(to, right, count)));
  WRITING("bcopy", (bcopy(to, to + 1, count), bzero(to + 12, count), explicit_bzero(to + 22, 2)));
  WRITING("swab", swab(right, to, count));
  WRITING("strxfrm", (NUMBER(strxfrm(to, right, 20)), NUMBER(strxfrm_l(NULL, right, 0, locale))));
  WRITING("dirname", TEXT(dirname(to)));
  WRITING("basename", (TEXT(basename(to)), TEXT(__xpg_basename(to))));
  WRITING("strtok", (OFFSET(strtok(to, right), to), OFFSET(strtok(NULL, right), to)));
  char *rest;
  WRITING("strtok_r",
          (OFFSET(strtok_r(to, right, &rest), to), OFFSET(strtok_r(NULL, "/", &rest), to)));
  WRITING("strsep", (rest = to, OFFSET(strsep(&rest, right), to), OFFSET(rest, to)));
  char *value = NULL, *const options[] = {"a", "ab", "", NULL};
  WRITING("getsubopt", (rest = to, NUMBER(getsubopt(&rest, options, &value)), OFFSET(rest, to),
                        OFFSET(value, to)));
  SEARCH(strchr, c);
  SEARCH(strrchr, c);
  SEARCH(strchrnul, c);
  SEARCH(index, c);
  SEARCH(rindex, c);
  SEARCH(memchr, c, count);
  SEARCH(memrchr, c, count);
  SEARCH(strstr, right);
  SEARCH(strcasestr, right);
  SEARCH(strpbrk, right);
  SEARCH(memmem, strlen(left), right, count % 3);
  MEASURE(strlen, left);
  MEASURE(strnlen, left, count);
  MEASURE(strspn, left, right);
  MEASURE(strcspn, left, right);
  COMPARE(strcmp);
  COMPARE(strncmp, count);
  COMPARE(memcmp, count);
  COMPARE(strverscmp);
  COMPARE(strcasecmp);
  COMPARE(strncasecmp, count);
  COMPARE(strcoll);
  COMPARE(strcoll_l, locale);
  COMPARE(strcasecmp_l, locale);
  COMPARE(strncasecmp_l, count, locale);
  CASE("bcmp", SHOW, NUMBER(!bcmp(left, right, count)), NUMBER(!__memcmpeq(left, right, count)));
  SEARCH(rawmemchr, 0);
  SEARCH(__rawmemchr, 0);
  COPY(__mempcpy, right, count);
  COPY(__stpcpy, right);
  COPY(__stpncpy, right, count);
  MEASURE(__strxfrm_l, NULL, right, 0, locale);
  CASE("__strdup", char *whole = __strdup(left), *part = __strndup(left, count);
       SHOW, TEXT(whole), TEXT(part), free(whole), free(part));
  CASE("strdup", char *whole = strdup(left), *part = strndup(left, count);
       SHOW, TEXT(whole), TEXT(part), free(whole), free(part));
  left = joined("0|0|1|9|a|.", 5), right = joined("0|0|1|9|a|.", 5);
  COMPARE(strverscmp);
  left = joined("y|Y|n|N|es|9| ", 2);
  MEASURE(rpmatch, left);
}

#undef SHOW
#undef WRITING
#define SHOW say_wide(left, 20), say_wide(right, 20), SAY("%zu %d", count, c)
#define WRITING(name, call)                                                                        \
  CASE(name, wchar_t *to = wcscpy(room(), left); SHOW, call, say_bytes(to, 80))

static void wide(void) {
  const wchar_t *left = widened(joined(LETTERS, 5));
  const wchar_t *right = below(4) ? widened(joined(LETTERS, 3)) : left;
  size_t count = below(7);
  wchar_t c = ONE_OF('a', 'b', '/', 0, 0xe9, -5), *rest;
  COPY(wcscpy, right);
  COPY(wcpcpy, right);
  COPY(wcscat, right);
  COPY(wcsncpy, right, count);
  COPY(wcpncpy, right, count);
  COPY(wcsncat, right, count);
  COPY(wmemcpy, right, count);
  COPY(wmempcpy, right, count);
  COPY(wmemmove, to + 1, count);
  COPY(wmemset, c, count);
  WRITING("wcstok", (OFFSET(wcstok(to, right, &rest), to), OFFSET(wcstok(NULL, L"/", &rest), to)));
  WRITING("wcsxfrm", (NUMBER(wcsxfrm(to, right, 20)), NUMBER(wcsxfrm_l(NULL, right, 0, locale))));
  SEARCH(wcschr, c);
  SEARCH(wcsrchr, c);
  SEARCH(wcschrnul, c);
  SEARCH(wmemchr, c, count);
  SEARCH(wcsstr, right);
  SEARCH(wcswcs, right);
  SEARCH(wcspbrk, right);
  MEASURE(wcslen, left);
  MEASURE(wcsnlen, left, count);
  MEASURE(wcsspn, left, right);
  MEASURE(wcscspn, left, right);
  COMPARE(wcscmp);
  COMPARE(wcsncmp, count);
  COMPARE(wmemcmp, count);
  COMPARE(wcscasecmp);
  COMPARE(wcsncasecmp, count);
  COMPARE(wcscoll);
  COMPARE(wcscoll_l, locale);
  COMPARE(wcscasecmp_l, locale);
  COMPARE(wcsncasecmp_l, count, locale);
  COMPARE(__wcscoll_l, locale);
  MEASURE(__wcsxfrm_l, NULL, right, 0, locale);
  CASE("wcsdup", wchar_t *copy = wcsdup(left); say_wide(copy, 20), free(copy));
}

static void run_in_locale(void) { REPEAT(20) narrow(), wide(); }
static void run(void) { in_each_locale(run_in_locale); }
