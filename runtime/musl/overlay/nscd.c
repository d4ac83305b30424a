/* Users and groups come from the files alone; no name-service daemon is asked. */
#include <stdio.h>
#include <string.h>
#include <passwd/nscd.h>

/* An empty reply means that the daemon knows no such entry. */
FILE *__nscd_query(int32_t request, const char *key, int32_t *reply, size_t size, int *is_swapped) {
  (void)request, (void)key;
  memset(reply, 0, size);
  *is_swapped = 0;
  return fmemopen(NULL, 1, "r+");
}
