/* Reading the files of the time zone database. */
#include "approximate.h"
#include "calendar.h"
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HEADER_SIZE = 44, TYPE_SIZE = 6 };

/* The counts in a header, in their order. */
enum { UNIVERSAL_FLAGS, STANDARD_FLAGS, LEAP_SECONDS, TIMES, TYPES, NAME_BYTES };

static long long big_endian(const unsigned char *bytes, int size) {
  long long number = (signed char)*bytes;
  while (--size)
    number = number * 256 + *++bytes;
  return number;
}

static unsigned char *read_file(const char *name, size_t *size) {
  const char *directory = *name == '/' ? "" : getenv("TZDIR");
  if (*name != '/' && (!directory || !*directory))
    directory = "/usr/share/zoneinfo";
  char path[strlen(directory) + strlen(name) + 2];
  stpcpy(stpcpy(stpcpy(path, directory), *directory ? "/" : ""), name);
  int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0)
    return NULL;
  struct stat status;
  unsigned char *bytes = fstat(file, &status) ? NULL : calloc(1, (*size = status.st_size) + 1);
  if (bytes && read(file, bytes, *size) != (ssize_t)*size)
    *size = 0;
  close(file);
  return bytes;
}

/* Returns the end of the block that starts with `header`, or null if it is none. */
static unsigned char *read_block(unsigned char *header, size_t size, struct zone_history *history) {
  if (size < HEADER_SIZE || memcmp(header, "TZif", 4))
    return NULL;
  long long counts[NAME_BYTES + 1];
  for (int index = 0; index <= NAME_BYTES; index++)
    counts[index] = (unsigned)big_endian(header + 20 + 4 * index, 4);
  long long length = HEADER_SIZE + counts[TIMES] * (history->time_size + 1) +
                     counts[TYPES] * TYPE_SIZE + counts[NAME_BYTES] +
                     counts[LEAP_SECONDS] * (history->time_size + 4) + counts[STANDARD_FLAGS] +
                     counts[UNIVERSAL_FLAGS];
  if ((unsigned long long)length > size || !counts[TYPES])
    return NULL;
  history->time_count = counts[TIMES];
  history->type_count = counts[TYPES];
  history->times = header + HEADER_SIZE;
  history->type_numbers = history->times + history->time_count * history->time_size;
  history->types = history->type_numbers + history->time_count;
  history->names = history->types + history->type_count * TYPE_SIZE;
  for (int change = 0; change < history->time_count; change++)
    if (history->type_numbers[change] >= history->type_count)
      return NULL;
  for (int type = 0; type < history->type_count; type++)
    if (history->types[type * TYPE_SIZE + 5] > counts[NAME_BYTES])
      return NULL;
  if (counts[LEAP_SECONDS])
    __klee_approximate("a time zone that counts leap seconds");
  return header + length;
}

bool __klee_read_zone_history(const char *name, struct zone_history *history) {
  size_t size;
  unsigned char *file = read_file(name, &size);
  *history = (struct zone_history){file, .time_size = 4};
  unsigned char *end = file ? read_block(file, size, history) : NULL;
  /* Later versions repeat the block with longer times, and add a rule between two newlines. */
  if (end && file[4]) {
    history->time_size = 8;
    end = read_block(end, file + size - end, history);
    if (end && file + size - end > 2 && *end == '\n') {
      file[size - 1] = '\0';
      history->rule = (char *)end + 1;
    }
  }
  if (!end) {
    free(file);
    history->file = NULL;
  }
  return end;
}

long long __klee_time_of_change(const struct zone_history *history, int change) {
  return big_endian(history->times + change * history->time_size, history->time_size);
}

struct local_time __klee_type_in_history(const struct zone_history *history, int type) {
  const unsigned char *entry = history->types + type * TYPE_SIZE;
  const char *name = (const char *)history->names + entry[5];
  return (struct local_time){big_endian(entry, 4), entry[4],
                             __klee_keep_zone_name(name, strlen(name))};
}
