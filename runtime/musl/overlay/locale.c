/* The locales of a glibc system that has none installed: C, also called POSIX, and C.UTF-8. */
#include "libc/engine.h"
#include "locale_impl.h"
#include "musl/glibc/approximate.h"
#include <stdint.h>
#include <string.h>

const unsigned short **__ctype_b_loc(void);
const int32_t **__ctype_tolower_loc(void), **__ctype_toupper_loc(void);

/* In glibc's order, where LC_ALL lies in the middle. */
static const char *const category_names[] = {
    "LC_CTYPE",     "LC_NUMERIC",     "LC_TIME",          "LC_COLLATE", "LC_MONETARY",
    "LC_MESSAGES",  "LC_ALL",         "LC_PAPER",         "LC_NAME",    "LC_ADDRESS",
    "LC_TELEPHONE", "LC_MEASUREMENT", "LC_IDENTIFICATION"};
enum { CATEGORIES = sizeof category_names / sizeof *category_names };
enum { ALL_CATEGORIES = (1 << CATEGORIES) - 1 - (1 << LC_ALL) };

static const char *name_in_environment(int category) {
  const char *variables[] = {"LC_ALL", category_names[category], "LANG"};
  for (size_t index = 0; index < sizeof variables / sizeof *variables; index++) {
    const char *name = getenv(variables[index]);
    if (name && *name)
      return name;
  }
  return "C";
}

static bool is_named(const char *name, size_t length, const char *known) {
  return length == strlen(known) && !strncmp(name, known, length);
}

/* Whether it is "C." and then "UTF8", in either case and with or without a dash. */
static bool is_utf8_name(const char *name, size_t length) {
  return (length == 6 || (length == 7 && name[5] == '-')) && !strncmp(name, "C.", 2) &&
         !strncasecmp(name + 2, "utf", 3) && name[length - 1] == '8';
}

/* A locale keeps the spelling that it was asked for by. */
static const struct __locale_map *utf8_spelt(const char *name, size_t length) {
  static const struct __locale_map *spellings = &__c_dot_utf8;
  for (const struct __locale_map *map = spellings; map; map = map->next)
    if (is_named(name, length, map->name))
      return map;
  struct __locale_map *map = calloc(1, sizeof *map);
  if (!map)
    return LOC_MAP_FAILED;
  memcpy(map->name, name, length);
  map->next = spellings;
  return spellings = map;
}

/* `name` may also be a list like "LC_CTYPE=C;LC_NUMERIC=C". */
const struct __locale_map *__get_locale(int category, const char *name) {
  if (!*name)
    name = name_in_environment(category);
  if (strchr(name, '=')) {
    if (!(name = strstr(name, category_names[category])) || !(name = strchr(name, '=')))
      return LOC_MAP_FAILED;
    name++;
  }
  size_t length = strcspn(name, ";");
  if (is_named(name, length, "C") || is_named(name, length, "POSIX"))
    return NULL;
  if (is_utf8_name(name, length))
    return utf8_spelt(name, length);
  __klee_approximate("locales other than C and C.UTF-8");
  return LOC_MAP_FAILED;
}

/* Changes nothing unless every category in `mask` has such a locale. */
static bool load(struct __locale_struct *locale, int mask, const char *name) {
  struct __locale_struct loaded = *locale;
  /* One look settles every category, unless a variable or a list tells them apart. */
  const char *common = *name ? name : getenv("LC_ALL");
  bool is_uniform = common && *common && !strchr(common, '=');
  const struct __locale_map *map = is_uniform ? __get_locale(LC_CTYPE, common) : NULL;
  for (int category = 0; category < CATEGORIES; category++) {
    if (!(mask & 1 << category))
      continue;
    loaded.cat[category] = is_uniform ? map : __get_locale(category, name);
    if (loaded.cat[category] == LOC_MAP_FAILED) {
      errno = ENOENT;
      return false;
    }
  }
  *locale = loaded;
  return true;
}

locale_t __klee_current_locale(void) { return CURRENT_LOCALE; }

char *__klee_locale_name(locale_t locale, int category) {
  const struct __locale_map *map = locale->cat[category];
  return map ? (char *)map->name : "C";
}

static char *name_of(int category) { return __klee_locale_name(&libc.global_locale, category); }

static char *name_of_all(void) {
  static char list[CATEGORIES * sizeof "LC_IDENTIFICATION=C.UTF-8"];
  bool is_uniform = true;
  for (int category = 0; category < CATEGORIES; category++)
    if (category != LC_ALL)
      is_uniform &= libc.global_locale.cat[category] == libc.global_locale.cat[LC_CTYPE];
  if (is_uniform)
    return name_of(LC_CTYPE);

  char *end = list;
  for (int category = 0; category < CATEGORIES; category++)
    if (category != LC_ALL)
      end = stpcpy(stpcpy(stpcpy(stpcpy(end, category_names[category]), "="), name_of(category)),
                   ";");
  end[-1] = '\0';
  return list;
}

char *setlocale(int category, const char *name) {
  if (category < 0 || category >= CATEGORIES) {
    errno = EINVAL;
    return NULL;
  }
  if (name && !load(&libc.global_locale, category == LC_ALL ? ALL_CATEGORIES : 1 << category, name))
    return NULL;
  return category == LC_ALL ? name_of_all() : name_of(category);
}

locale_t duplocale(locale_t original) {
  locale_t copy = malloc(sizeof *copy);
  if (!copy)
    return NULL;
  *copy = original == LC_GLOBAL_LOCALE ? libc.global_locale : *original;
  copy->classes = *__ctype_b_loc();
  copy->lower = *__ctype_tolower_loc();
  copy->upper = *__ctype_toupper_loc();
  return copy;
}

locale_t newlocale(int mask, const char *name, locale_t base) {
  if (mask == 1 << LC_ALL)
    mask = ALL_CATEGORIES;
  if (mask & ~ALL_CATEGORIES || !name) {
    errno = EINVAL;
    return NULL;
  }
  struct __locale_struct locale = base ? *base : *C_LOCALE;
  if (!load(&locale, mask, name))
    return NULL;
  free(base);
  return duplocale(&locale);
}

void freelocale(locale_t locale) { free(locale); }

/* MB_CUR_MAX, for which glibc still counts the sequences that UTF-8 once had. */
size_t __ctype_get_mb_cur_max(void) { return CURRENT_UTF8 ? 6 : 1; }
