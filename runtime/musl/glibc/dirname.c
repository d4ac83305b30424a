/* dirname, which keeps exactly two leading slashes. */
#include <libgen.h>
#include <string.h>

char *dirname(char *path) {
  size_t length = path ? strlen(path) : 0;
  while (length && path[length - 1] == '/')
    length--;
  if (!length && path && *path)
    length = strlen(path);
  while (length && path[length - 1] != '/')
    length--;
  if (!length)
    return ".";
  size_t slashes_end = length;
  while (length && path[length - 1] == '/')
    length--;
  path[length ?: slashes_end == 2 ? 2 : 1] = '\0';
  return path;
}
