/* What _FILE_OFFSET_BITS=64 makes of reading directories. */
#include <dirent.h>
#include <errno.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

struct dirent64 *readdir64(DIR *directory) {
  struct dirent *entry = readdir(directory);
  if (!entry)
    return NULL;
  /* arch/i386/adapt-sources makes a DIR start with room for it. */
  struct dirent64 *wide = (struct dirent64 *)directory;
  size_t name_size = entry->d_reclen - offsetof(struct dirent, d_name);
  if (name_size > sizeof wide->d_name)
    name_size = sizeof wide->d_name;
  wide->d_ino = entry->d_ino;
  wide->d_off = entry->d_off;
  wide->d_reclen = (offsetof(struct dirent64, d_name) + name_size + 7) & -8;
  wide->d_type = entry->d_type;
  memcpy(wide->d_name, entry->d_name, name_size);
  return wide;
}

int readdir64_r(DIR *directory, struct dirent64 *buffer, struct dirent64 **result) {
  int previous = errno;
  errno = 0;
  struct dirent64 *entry = readdir64(directory);
  int error = errno;
  errno = previous;
  *result = entry ? memcpy(buffer, entry, sizeof *buffer) : NULL;
  return error;
}

int scandir64(const char *path, struct dirent64 ***list, int (*is_wanted)(const struct dirent64 *),
              int (*compare)(const struct dirent64 **, const struct dirent64 **)) {
  DIR *directory = opendir(path);
  if (!directory)
    return -1;
  struct dirent64 **entries = NULL;
  size_t count = 0;
  for (struct dirent64 *entry; (entry = readdir64(directory));) {
    if (is_wanted && !is_wanted(entry))
      continue;
    if ((count & (count + 1)) == 0)
      entries = realloc(entries, (2 * count + 1) * sizeof *entries);
    entries[count++] = memcpy(malloc(entry->d_reclen), entry, entry->d_reclen);
  }
  closedir(directory);
  if (compare && count)
    qsort(entries, count, sizeof *entries, (__compar_fn_t)compare);
  *list = entries;
  return count;
}

int alphasort64(const struct dirent64 **left, const struct dirent64 **right) {
  return strcoll((*left)->d_name, (*right)->d_name);
}

int versionsort64(const struct dirent64 **left, const struct dirent64 **right) {
  return strverscmp((*left)->d_name, (*right)->d_name);
}
