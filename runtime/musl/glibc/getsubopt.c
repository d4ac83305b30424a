/* getsubopt, which gives all of an unknown option as its value. */
#include <stdlib.h>
#include <string.h>

int getsubopt(char **rest, char *const *names, char **value) {
  char *option = *rest;
  if (!*option)
    return -1;
  char *end = strchrnul(option, ',');
  size_t length = strcspn(option, ",=");
  *rest = *end ? end + 1 : end;
  if (*end)
    *end = '\0';
  for (int index = 0; names[index]; index++)
    if (!strncmp(option, names[index], length) && !names[index][length]) {
      *value = option[length] ? option + length + 1 : NULL;
      return index;
    }
  *value = option;
  return -1;
}
