/* What _FORTIFY_SOURCE makes of the string functions; `room` is the destination's size. */
#include "engine.h"
#include <string.h>

void *__mempcpy_chk(void *to, const void *from, size_t count, size_t room) {
  if (count > room)
    REPORT_OVERFLOW("mempcpy overflow");
  return mempcpy(to, from, count);
}

char *__stpcpy_chk(char *to, const char *from, size_t room) {
  if (strlen(from) >= room)
    REPORT_OVERFLOW("stpcpy overflow");
  return stpcpy(to, from);
}

char *__strcpy_chk(char *to, const char *from, size_t room) {
  if (strlen(from) >= room)
    REPORT_OVERFLOW("strcpy overflow");
  return strcpy(to, from);
}

char *__stpncpy_chk(char *to, const char *from, size_t size, size_t room) {
  if (size > room)
    REPORT_OVERFLOW("stpncpy overflow");
  return stpncpy(to, from, size);
}

char *__strncpy_chk(char *to, const char *from, size_t size, size_t room) {
  if (size > room)
    REPORT_OVERFLOW("strncpy overflow");
  return strncpy(to, from, size);
}

char *__strcat_chk(char *to, const char *from, size_t room) {
  if (strlen(to) + strlen(from) >= room)
    REPORT_OVERFLOW("strcat overflow");
  return strcat(to, from);
}

char *__strncat_chk(char *to, const char *from, size_t limit, size_t room) {
  if (strlen(to) + strnlen(from, limit) >= room)
    REPORT_OVERFLOW("strncat overflow");
  return strncat(to, from, limit);
}

void __explicit_bzero_chk(void *to, size_t count, size_t room) {
  if (count > room)
    REPORT_OVERFLOW("explicit_bzero overflow");
  memset(to, 0, count);
}
