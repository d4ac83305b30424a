/* hsearch and its kin. As in glibc, a table never grows, and holds a prime number of entries. */
#include <errno.h>
#include <limits.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

/* One without a key is free. */
struct _ENTRY {
  ENTRY entry;
};

static bool is_prime(size_t odd) {
  for (size_t divisor = 3; divisor <= odd / divisor; divisor += 2)
    if (odd % divisor == 0)
      return false;
  return true;
}

int hcreate_r(size_t count, struct hsearch_data *data) {
  if (!data || count > UINT_MAX - 4) {
    errno = data ? ENOMEM : EINVAL;
    return 0;
  }
  if (data->table)
    return 0;
  for (count = count < 3 ? 3 : count | 1; !is_prime(count);)
    count += 2;
  *data = (struct hsearch_data){calloc(count, sizeof *data->table), count, 0};
  return data->table != NULL;
}

void hdestroy_r(struct hsearch_data *data) {
  if (!data) {
    errno = EINVAL;
    return;
  }
  free(data->table);
  data->table = NULL;
}

int hsearch_r(ENTRY item, ACTION action, ENTRY **found, struct hsearch_data *data) {
  unsigned hash = 0;
  for (const char *cursor = item.key; *cursor; cursor++)
    hash = 31 * hash + *cursor;
  for (unsigned probes = 0; probes < data->size; probes++) {
    *found = &data->table[(hash % data->size + probes) % data->size].entry;
    if (!(*found)->key && action != ENTER)
      break;
    if (!(*found)->key) {
      **found = item;
      data->filled++;
      return 1;
    }
    if (!strcmp((*found)->key, item.key))
      return 1;
  }
  errno = action == ENTER ? ENOMEM : ESRCH;
  *found = NULL;
  return 0;
}

static struct hsearch_data own;

int hcreate(size_t count) { return hcreate_r(count, &own); }
void hdestroy(void) { hdestroy_r(&own); }

ENTRY *hsearch(ENTRY item, ACTION action) {
  ENTRY *found;
  hsearch_r(item, action, &found, &own);
  return found;
}
