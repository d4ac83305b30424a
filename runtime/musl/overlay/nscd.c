/* Users and groups come from the files alone. musl asks a daemon about what those lack, which is
 * where glibc would ask the other services of /etc/nsswitch.conf. */
#include "musl/glibc/approximate.h"
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <passwd/nscd.h>

static bool has_only_files(const char *database) {
  FILE *settings = fopen("/etc/nsswitch.conf", "re");
  if (!settings)
    return true;
  bool has_others = false;
  for (char line[256], *rest; fgets(line, sizeof line, settings);) {
    const char *word = strtok_r(line, ": \t\n", &rest);
    if (word && !strcmp(word, database))
      while ((word = strtok_r(NULL, " \t\n", &rest)) && *word != '#')
        has_others |= strcmp(word, "files") != 0;
  }
  fclose(settings);
  return !has_others;
}

/* An empty reply means that the daemon knows no such entry. */
FILE *__nscd_query(int32_t request, const char *, int32_t *reply, size_t size, int *is_swapped) {
  if (!has_only_files(request == GETPWBYNAME || request == GETPWBYUID ? "passwd" : "group"))
    __klee_approximate("users and groups that are not in the files of /etc");
  memset(reply, 0, size);
  *is_swapped = 0;
  return fmemopen(NULL, 1, "r+");
}
