/* Copying strings. The terminator is always written as a concrete zero, so that later scans of
 * the copy need no solver to find its end. */
#include "engine.h"
#include <stdlib.h>
#include <string.h>

static char *copy_terminated(char *to, const char *from, size_t length) {
  memcpy(to, from, length);
  to[length] = '\0';
  return to + length;
}

char *stpcpy(char *to, const char *from) { return copy_terminated(to, from, strlen(from)); }

char *strcpy(char *to, const char *from) {
  copy_terminated(to, from, strlen(from));
  return to;
}

char *stpncpy(char *to, const char *from, size_t size) {
  size_t length = strnlen(from, size);
  memcpy(to, from, length);
  memset(to + length, 0, size - length);
  return to + length;
}

char *strncpy(char *to, const char *from, size_t size) {
  stpncpy(to, from, size);
  return to;
}

char *strcat(char *to, const char *from) {
  copy_terminated(to + strlen(to), from, strlen(from));
  return to;
}

char *strncat(char *to, const char *from, size_t limit) {
  copy_terminated(to + strlen(to), from, strnlen(from, limit));
  return to;
}

char *strndup(const char *text, size_t limit) {
  size_t length = strnlen(text, limit);
  char *copy = malloc(length + 1);
  if (copy)
    copy_terminated(copy, text, length);
  return copy;
}

char *strdup(const char *text) { return strndup(text, SIZE_MAX); }

size_t strlcpy(char *to, const char *from, size_t size) {
  size_t length = strlen(from);
  if (size)
    copy_terminated(to, from, length < size ? length : size - 1);
  return length;
}

void *mempcpy(void *to, const void *from, size_t count) {
  return (char *)memcpy(to, from, count) + count;
}

void *memccpy(void *to, const void *from, int last, size_t limit) {
  const char *found = memchr(from, last, limit);
  void *end = mempcpy(to, from, found ? (size_t)(found + 1 - (const char *)from) : limit);
  return found ? end : NULL;
}

ALIAS(__stpcpy, stpcpy);
ALIAS(__stpncpy, stpncpy);
ALIAS(__mempcpy, mempcpy);
ALIAS(__strdup, strdup);
ALIAS(__strndup, strndup);
