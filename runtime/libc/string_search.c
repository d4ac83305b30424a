/* Searching strings and memory, with one fork for each place where a search can stop. */
#include "engine.h"
#include <string.h>

enum { MAX_SET_SIZE = 256 };

/* Looking for a symbolic byte among concrete ones is a test for membership, as in
 * strchr("+-", c). It forks once, on whether the byte is there, and the place stays symbolic.
 * Otherwise `*searched` says how many bytes have been ruled out. */
static const unsigned char *find_in_set(const unsigned char *set, unsigned char wanted,
                                        size_t limit, bool stops_at_nul, size_t *searched) {
  size_t size = __klee_readable_bytes(set, limit < MAX_SET_SIZE ? limit : MAX_SET_SIZE);
  size_t index = 0, place = 0;
  bool found = false;
  for (; index < size && !klee_is_symbolic(set[index]) && (set[index] || !stops_at_nul); index++) {
    place = found ? place : index;
    found |= set[index] == wanted;
  }
  if (found)
    return set + place;
  *searched = index;
  return NULL;
}

void *memchr(const void *memory, int byte, size_t limit) {
  const unsigned char *bytes = memory, *member, wanted = byte;
  size_t index = 0;
  if (klee_is_symbolic(wanted) && (member = find_in_set(bytes, wanted, limit, false, &index)))
    return (void *)member;
  for (; index < limit; index++)
    if (bytes[index] == wanted)
      return (void *)(bytes + index);
  return NULL;
}

void *rawmemchr(const void *memory, int byte) { return memchr(memory, byte, SIZE_MAX); }

void *memrchr(const void *memory, int byte, size_t count) {
  const unsigned char *bytes = memory;
  __klee_require_readable(bytes, count);
  while (count--)
    if (bytes[count] == (unsigned char)byte)
      return (void *)(bytes + count);
  return NULL;
}

char *strchrnul(const char *text, int byte) {
  while ((*text != (char)byte) & (*text != '\0'))
    text++;
  return (char *)text;
}

char *strchr(const char *text, int byte) {
  const unsigned char *member;
  size_t searched = 0;
  if (klee_is_symbolic((char)byte) &&
      (member = find_in_set((const void *)text, byte, SIZE_MAX, true, &searched)))
    return (char *)member;
  for (text += searched; *text != (char)byte; text++)
    if (!*text)
      return NULL;
  return (char *)text;
}

char *strrchr(const char *text, int byte) { return memrchr(text, byte, strlen(text) + 1); }

static bool is_member(char byte, const char *set, size_t size) {
  bool found = false;
  for (size_t index = 0; index < size; index++)
    found |= set[index] == byte;
  return found;
}

size_t strspn(const char *text, const char *accepted) {
  size_t size = strlen(accepted), length = 0;
  while (is_member(text[length], accepted, size))
    length++;
  return length;
}

size_t strcspn(const char *text, const char *rejected) {
  size_t size_with_nul = strlen(rejected) + 1, length = 0;
  while (!is_member(text[length], rejected, size_with_nul))
    length++;
  return length;
}

char *strpbrk(const char *text, const char *wanted) {
  text += strcspn(text, wanted);
  return fork_on(*text) ? (char *)text : NULL;
}

char *strstr(const char *text, const char *part) {
  for (size_t length = strlen(part); strncmp(text, part, length); text++)
    if (!*text)
      return NULL;
  return (char *)text;
}

void *memmem(const void *memory, size_t size, const void *part, size_t length) {
  __klee_require_readable(memory, size);
  __klee_require_readable(part, length);
  for (const char *start = memory; size >= length; start++, size--)
    if (!memcmp(start, part, length))
      return (void *)start;
  return NULL;
}

ALIAS(__memrchr, memrchr);
ALIAS(__rawmemchr, rawmemchr);
ALIAS(__strchrnul, strchrnul);
