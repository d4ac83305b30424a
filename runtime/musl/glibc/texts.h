/* Looking up the host's messages (see host_texts.c). */
#ifndef KLEE_MUSL_TEXTS_H
#define KLEE_MUSL_TEXTS_H

#include "host_texts.h"
#include "libc/engine.h"
#include <string.h>

/* Defines a function that gives the text for a number, or null. */
#define TEXT_TABLE(function, NAME)                                                                 \
  static char *function(int number) {                                                              \
    static const char texts[] = NAME##_TEXTS;                                                      \
    static const unsigned short offsets[] = {NAME##_OFFSETS};                                      \
    if ((unsigned)number >= sizeof offsets / sizeof *offsets)                                      \
      return NULL;                                                                                 \
    return (char *)texts + offsets[number];                                                        \
  }

enum { UNKNOWN_TEXT_SIZE = 32 };

/* Writes `words` and the number. snprintf would link all of formatting. */
static inline char *unknown_text(char text[UNKNOWN_TEXT_SIZE], const char *words, int number) {
  char *start = text + UNKNOWN_TEXT_SIZE;
  *--start = '\0';
  unsigned magnitude = number < 0 ? -number : number;
  do
    *--start = '0' + magnitude % 10;
  while (magnitude /= 10);
  if (fork_on(number < 0))
    *--start = '-';
  size_t length = strlen(words);
  return memcpy(start - length, words, length);
}

#endif
