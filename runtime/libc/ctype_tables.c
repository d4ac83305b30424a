/* The tables behind glibc's ctype macros. */
#include "characters.h"
#include <ctype.h>
#include <stdint.h>

#define CLASSES(c)                                                                                 \
  (IS_ALNUM(c) * _ISalnum | IS_ALPHA(c) * _ISalpha | IS_BLANK(c) * _ISblank |                      \
   IS_CNTRL(c) * _IScntrl | IS_DIGIT(c) * _ISdigit | IS_GRAPH(c) * _ISgraph |                      \
   IS_LOWER(c) * _ISlower | IS_PRINT(c) * _ISprint | IS_PUNCT(c) * _ISpunct |                      \
   IS_SPACE(c) * _ISspace | IS_UPPER(c) * _ISupper | IS_XDIGIT(c) * _ISxdigit)
#define LOWER(c) TO_LOWER(AS_UNSIGNED(c))
#define UPPER(c) TO_UPPER(AS_UNSIGNED(c))

static const unsigned short classes[] = {EACH_CHARACTER(CLASSES)};
static const int32_t lower[] = {EACH_CHARACTER(LOWER)};
static const int32_t upper[] = {EACH_CHARACTER(UPPER)};

const unsigned short **__ctype_b_loc(void) {
  static const unsigned short *table = classes + 128;
  return &table;
}

const int32_t **__ctype_tolower_loc(void) {
  static const int32_t *table = lower + 128;
  return &table;
}

const int32_t **__ctype_toupper_loc(void) {
  static const int32_t *table = upper + 128;
  return &table;
}
