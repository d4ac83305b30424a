/* The model's terminals are in no directory, so they take the name that replay's first one gets. */
#define ttyname_r __musl_ttyname_r
#include <unistd/ttyname_r.c>
#undef ttyname_r
#include <string.h>

int ttyname_r(int descriptor, char *name, size_t size) {
  static const char modelled[] = "/dev/pts/0";
  int error = __musl_ttyname_r(descriptor, name, size);
  if (!error || !isatty(descriptor))
    return error;
  if (size < sizeof modelled)
    return ERANGE;
  memcpy(name, modelled, sizeof modelled);
  return 0;
}
