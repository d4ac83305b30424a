/* The names of errno's values. */
#include "texts.h"

TEXT_TABLE(error_name, ERROR_NAME)

const char *strerrorname_np(int number) {
  const char *name = error_name(number);
  return name && *name ? name : NULL;
}
